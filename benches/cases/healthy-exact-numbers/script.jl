harmonic(n::Int) = sum(big(1) // k for k in 1:n)

function newton_root(x::T, steps::Int) where {T<:Number}
    guess = x
    for _ in 1:steps
        guess = (guess + x / guess) / 2
    end
    return guess
end

println("H(30) = ", harmonic(30))
println("digit sum of 40! = ", sum(digits(factorial(big(40)))))
for x in (2.0, 2.0f0, big(2.0), 2 // 1, 3.0 + 4.0im)
    println(typeof(x), ": ", newton_root(x, 4))
end
println(powermod(7, 560, 561), " ", gcdx(240, 46), " ", evalpoly(0.5, (1, 2, 3)))
