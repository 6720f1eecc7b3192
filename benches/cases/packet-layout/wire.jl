module Wire

width(field::Number) = sizeof(field)
width(field::String) = 2 + ncodeunits(field)

align(position::Int, field::Number) = cld(position, sizeof(field)) * sizeof(field)
align(position::Int, ::String) = position

offsets(::Tuple{}, position::Int) = ()
function offsets(fields::Tuple, position::Int)
    start = align(position, fields[1])
    return (start, offsets(Base.tail(fields), start + width(fields[1]))...)
end

end
