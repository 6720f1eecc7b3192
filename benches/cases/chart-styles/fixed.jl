const ATTRIBUTES = Pair{Symbol,Any}[:fill => "teal", :stroke => "black", :opacity => 0.5, :rx => 3, :width => 40, :height => 12.5, :visible => true]

function element(tag::String, attributes::Vector{Pair{Symbol,Any}})
    io = IOBuffer()
    print(io, '<', tag)
    for (name, value) in attributes
        print(io, ' ', name, "=\"", value, '"')
    end
    print(io, "/>")
    return String(take!(io))
end

function style_for(series::Int)
    return ATTRIBUTES[[isodd(series >> (k - 1)) for k in eachindex(ATTRIBUTES)]]
end

function render(count::Int)
    shapes = String[]
    for series in 1:count
        push!(shapes, element("rect", style_for(series)))
    end
    return shapes
end

shapes = render(70)
println(shapes[end])
println(sum(length, shapes), " characters in ", length(shapes), " shapes")
