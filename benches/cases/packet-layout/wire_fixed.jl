module Wire

width(field::Number) = sizeof(field)
width(field::String) = 2 + ncodeunits(field)

align(position::Int, field::Number) = cld(position, sizeof(field)) * sizeof(field)
align(position::Int, ::String) = position

function offsets(fields::Tuple, position::Int)
    starts = Int[]
    for field in fields
        start = align(position, field)
        push!(starts, start)
        position = start + width(field)
    end
    return starts
end

end
