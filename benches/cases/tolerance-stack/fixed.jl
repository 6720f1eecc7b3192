include("spans_fixed.jl")

function reach(angle::Span, arm::Span)
    c, s = cosine(angle), sine(angle)
    p = (arm, Span(0.0, 0.0))
    p = link(p, c, s, arm)
    p = link(p, c, s, arm)
    p = link(p, c, s, arm)
    p = link(p, c, s, arm)
    p = link(p, c, s, arm)
    p = link(p, c, s, arm)
    p = link(p, c, s, arm)
    p = link(p, c, s, arm)
    p = link(p, c, s, arm)
    p = link(p, c, s, arm)
    return p[1] * p[1] + p[2] * p[2]
end

r = reach(Span(0.099, 0.101), Span(0.99, 1.01))
println("squared reach between ", round(r.lo; digits = 3), " and ", round(r.hi; digits = 3))
