using Test

two_digits(n::Integer) = lpad(n, 2, '0')
clock(seconds::Integer) = join((two_digits(seconds ÷ 3600), two_digits(seconds ÷ 60 % 60), two_digits(seconds % 60)), ':')

function seconds(::Type{T}, text::String) where {T<:Integer}
    h, m, s = split(text, ':')
    return T(3600parse(Int, h) + 60parse(Int, m) + parse(Int, s))
end

Test.TESTSET_PRINT_ENABLE[] = false
include("checks.jl")
println("all checks passed")
