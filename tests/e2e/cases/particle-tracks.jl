struct Coords{N} <: AbstractVector{Float64}
    data::NTuple{N,Float64}
end
Base.size(::Coords{N}) where {N} = (N,)
Base.getindex(p::Coords, i::Int) = p.data[i]

struct Frame{R,C,L} <: AbstractMatrix{Float64}
    data::NTuple{L,Float64}
end
Base.size(::Frame{R,C}) where {R,C} = (R, C)
Base.getindex(m::Frame{R}, i::Int, j::Int) where {R} = m.data[i+R*(j-1)]

Base.hcat(a::Coords{R}, b::Coords{R}) where {R} = Frame{R,2,2R}((a.data..., b.data...))
Base.hcat(m::Frame{R,C,L}, b::Coords{R}) where {R,C,L} = Frame{R,C + 1,L + R}((m.data..., b.data...))
Base.hcat(a::Coords, b::Coords, c::Coords, more::Coords...) = foldl(hcat, (a, b, c, more...))

function fly(speed, angle; dt = 0.1)
    x, y, z = 0.0, 0.0, 1.0
    vx, vy, vz = speed * cos(angle), 0.3, speed * sin(angle)
    points = Coords{3}[]
    while z > 0
        push!(points, Coords((x, y, z)))
        x += vx * dt
        y += vy * dt
        z += vz * dt
        vz -= 9.81 * dt
    end
    return points
end

function track_matrix(points)
    return hcat(points...)
end

function apex(track)
    best = -Inf
    for j in axes(track, 2)
        best = max(best, track[3, j])
    end
    return best
end

function main()
    heights = Float64[]
    for speed in 2.0:0.6:7.4
        track = track_matrix(fly(speed, 0.9))
        push!(heights, apex(track))
    end
    println("shots: ", length(heights))
    println("mean apex: ", round(sum(heights) / length(heights); digits = 4))
end

main()
