include("wages_fixed.jl")

ids = 1:200
staff = Wages.Staff([30.0 + i % 25 for i in ids], [14.0 + i % 31 for i in ids], [i % 4 for i in ids],
                    [i % 5 == 0 for i in ids], Float32[i % 12 for i in ids])
pay = Wages.net_pay(staff)
println("payroll ", round(sum(pay); digits = 2), ", highest ", round(maximum(pay); digits = 2))
