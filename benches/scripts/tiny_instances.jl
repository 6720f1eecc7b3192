# 40,000 instances that need no native code, on which the cost of recording one instance shows.
number(::Val{N}) where {N} = N

for n in 1:40_000
    number(Val(n))
end
