# Just enough of a fixed-size array library: the size is a type parameter, and the elements are a tuple.
struct Point{N} <: AbstractVector{Float64}
    elements::NTuple{N,Float64}
end

struct Grid{Rows,Columns,Length} <: AbstractMatrix{Float64}
    elements::NTuple{Length,Float64}
end

Base.size(::Point{N}) where {N} = (N,)
Base.size(::Grid{R,C}) where {R,C} = (R, C)
Base.IndexStyle(::Type{<:Union{Point,Grid}}) = IndexLinear()
Base.getindex(array::Union{Point,Grid}, index::Int) = array.elements[index]

function Base.hcat(first::Point{R}, rest::Point{R}...) where {R}
    points = (first, rest...)
    elements = ntuple(i -> points[cld(i, R)][mod1(i, R)], Val(R * length(points)))
    return Grid{R,length(points),length(elements)}(elements)
end
