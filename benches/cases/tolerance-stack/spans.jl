struct Span
    lo::Float64
    hi::Float64
end

@inline function outward(lo::Float64, hi::Float64)
    lo <= hi || throw(ArgumentError("empty span from $lo to $hi"))
    return Span(lo - abs(lo) * eps(), hi + abs(hi) * eps())
end

@inline Base.:+(a::Span, b::Span) = outward(a.lo + b.lo, a.hi + b.hi)
@inline Base.:-(a::Span, b::Span) = outward(a.lo - b.hi, a.hi - b.lo)
@inline function Base.:*(a::Span, b::Span)
    p, q, r, s = a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi
    return outward(min(p, q, r, s), max(p, q, r, s))
end

exact(x::Float64) = Span(x, x)
sine(x::Span) = x - x * x * x * exact(1 / 6)
cosine(x::Span) = exact(1.0) - x * x * exact(0.5)

const Point = Tuple{Span,Span}

@inline turn(p::Point, c::Span, s::Span) = (c * p[1] - s * p[2], s * p[1] + c * p[2])
@inline swing(p::Point, c::Span, s::Span) = turn(turn(turn(turn(p, c, s), c, s), c, s), c, s)

@inline function link(p::Point, c::Span, s::Span, arm::Span)
    q = swing(swing(p, c, s), c, s)
    q = swing(swing((q[1] + arm, q[2]), c, s), c, s)
    return (q[1] + arm, q[2])
end
