# Writes how large values lie in memory. Each type is looked at once.

const MIN_LAYOUT_BYTES = 64

"Writes the layouts of a type and of the types in its parameters."
function write_layouts(recorder::Recorder, root::Any)::Nothing
    searched, pending = recorder.ids.searched_types, Any[]
    push!(pending, root)
    while !isempty(pending)
        object = pop!(pending)
        haskey(searched, object) && continue
        searched[object] = nothing
        append!(pending, parts_of(object))
        object isa DataType && bytes_of(object) >= MIN_LAYOUT_BYTES && lay_out(recorder, object)
    end
end

"The size of a type's values in bytes, or zero if they have no fixed size."
function bytes_of(of::DataType)::Int
    layout = isconcretetype(of) ? (@field of.layout)::Ptr{Cvoid} : C_NULL
    has_fields = layout != C_NULL && (isprimitivetype(of) || (isstructtype(of) && !isempty(field_types(of))))
    return has_fields && !(of <: DenseArray && ismutabletype(of)) ? Core.sizeof(of) : 0
end

field_types(of::DataType)::SimpleVector = @runtime ccall(:jl_get_fieldtypes, Any, (Any,), of)

is_inline(of::Any)::Bool = (@runtime ccall(:jl_stored_inline, Cint, (Any,), of)) != 0

"Writes a type's layout if it is large. Returns the count of its inline numbers and references, and of references."
function lay_out(recorder::Recorder, of::DataType)::NTuple{2,Number64}
    known = recorder.ids.leaves
    haskey(known, of) && return known[of]
    leaves, references = Number64(isprimitivetype(of)), Number64(0)
    parts, counts = Any[], Ids()
    for field in field_types(of)
        if !is_inline(field) || !(field isa DataType) || isprimitivetype(field)
            leaves += 1
            references += !is_inline(field)
        elseif bytes_of(field) > 0
            inner = lay_out(recorder, field)
            leaves += inner[1]
            references += inner[2]
            haskey(counts, field) || push!(parts, field)
            counts[field] = get(counts, field, Number64(0)) + 1
        end
    end
    if bytes_of(of) >= MIN_LAYOUT_BYTES
        writer, ids = recorder.writer, Number64[]
        for part in parts
            push!(ids, type_id(recorder, part))
        end
        @put writer Tag.LAYOUT type_id(recorder, of) bytes_of(of) leaves references ismutabletype(of) length(parts)
        for index in eachindex(parts)
            @put writer ids[index] counts[parts[index]]
        end
        end_record(writer)
    end
    return known[of] = (leaves, references)
end
