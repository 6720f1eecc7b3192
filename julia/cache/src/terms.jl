# Encodes types and immutable values as flat lists, called terms, from which another process can rebuild them.
# Printed signatures would lose closures, private modules and most values in types.

"Writes terms. A term's numbers are the positions of earlier terms. Position 0 means that a value cannot be encoded."
struct Terms
    list::List
    positions::IdDict{Any,Int}
    "The first stage at which every module of a term is loaded."
    stages::Vector{Int}
    "Whether a term holds a type that the script defines."
    scripted::Vector{Bool}
    module_stages::IdDict{Any,Int}
end

Terms(module_stages::IdDict{Any,Int}) = Terms(List(), IdDict{Any,Int}(), Int[], Bool[], module_stages)

function encode!(terms::Terms, value::Any)::Int
    position = get(terms.positions, value, -1)
    position >= 0 && return position
    term, parts = take_apart(value)
    stage = value isa Module ? get(terms.module_stages, Base.moduleroot(value), 0) : 1
    scripted = value isa Core.TypeName && Base.moduleroot(value.module) === Main
    isempty(term) || stage == 0 && empty!(term)
    isempty(term) && return terms.positions[value] = 0
    for part in parts
        position = encode!(terms, part)
        position == 0 && return terms.positions[value] = 0
        push!(term, position)
        stage, scripted = max(stage, terms.stages[position]), scripted | terms.scripted[position]
    end
    push!(terms.list, term), push!(terms.stages, stage), push!(terms.scripted, scripted)
    return terms.positions[value] = length(terms.list)
end

"The start of the term for `value`, and the values inside it. Strings and mutable values have none."
function take_apart(value::Any)::Tuple{List,List}
    value isa Symbol && return Any[:symbol, value], List()
    value === Union{} && return Any[:bottom], List()
    value isa Union && return Any[:union], Any[value.a, value.b]
    value isa UnionAll && return Any[:where], Any[value.var, value.body]
    value isa TypeVar && return Any[:variable, value.name], Any[value.lb, value.ub]
    value isa Core.TypeName && return Any[:name, value.name], Any[value.module]
    value isa DataType && return Any[:type], pushfirst!(collect(Any, value.parameters), value.name)
    if value isa Module
        parent = parentmodule(value)
        return parent === value || value === Base ? (Any[:package, stored(PkgId(value))], List()) :
               (Any[:module, nameof(value)], Any[parent])
    end
    type = typeof(value)
    if isbitstype(type)
        bytes = GC.@preserve value unsafe_string(Ptr{UInt8}(address(value)), Core.sizeof(type))
        return Any[:bits, bytes], Any[type]
    end
    # A comprehension would be compiled for each type of value.
    fields = List()
    for i in 1:nfields(value)
        isdefined(value, i) && push!(fields, getfield(value, i))
    end
    value isa Core.TypeofVararg && return Any[:vararg], fields
    (ismutable(value) || length(fields) < nfields(value)) && return List(), List()
    return Any[:fields], pushfirst!(fields, type)
end

"Reads terms. `script_types` stands in for `Main`, and may grow between reads."
struct Values
    terms::List
    known::Dict{Int,Any}
    script_types::Dict{Symbol,Any}
end

Values(terms::List, script_types::Dict{Symbol,Any}) = Values(terms, Dict{Int,Any}(), script_types)

"The value of a term, or `Unbound()` if this process lacks a part of it."
function decode!(values::Values, position::Int)::Any
    position == 0 && return Unbound()
    haskey(values.known, position) && return values.known[position]
    term = values.terms[position]::List
    parts = List()
    for part in term
        part isa Int || continue
        push!(parts, decode!(values, part))
        last(parts) === Unbound() && return Unbound()
    end
    # A term of an older recording may no longer fit the types of this one.
    value = try
        put_together(term, parts, values.script_types)
    catch
        Unbound()
    end
    value === Unbound() || (values.known[position] = value)
    return value
end

function put_together(term::List, parts::List, script_types::Dict{Symbol,Any})::Any
    kind = term[1]::Symbol
    kind === :symbol && return term[2]
    kind === :bottom && return Union{}
    kind === :union && return Core.apply_type(Union, parts...)
    kind === :where && return ccall(:jl_type_unionall, Any, (Any, Any), parts[1], parts[2])
    kind === :variable && return Core._typevar(term[2]::Symbol, parts[1], parts[2])
    kind === :vararg && return isempty(parts) ? Vararg : Core.apply_type(Vararg, parts...)
    kind === :package && return get(Base.loaded_modules, package_id(term[2]::String), Unbound())
    kind === :module && return read_global(parts[1]::Module, term[2]::Symbol)::Module
    if kind === :name
        home, name = parts[1]::Module, term[2]::Symbol
        home === Main && return haskey(script_types, name) ? script_types[name] :
            get(script_types, steady(name), Unbound())
        return (Base.unwrap_unionall(read_global(home, name))::DataType).name
    elseif kind === :type
        wrapper = (popfirst!(parts)::Core.TypeName).wrapper
        return isempty(parts) && wrapper !== Tuple ? wrapper : Core.apply_type(wrapper, parts...)
    end
    type = popfirst!(parts)::DataType
    kind === :fields && return ccall(:jl_new_structv, Any, (Any, Ptr{Any}, UInt32), type, parts, length(parts))
    bytes = term[2]::String
    isbitstype(type) && Core.sizeof(type) == sizeof(bytes) || return Unbound()
    return ccall(:jl_new_bits, Any, (Any, Ptr{UInt8}), type, bytes)
end

"`name` without the numbers that macros put in it, which differ from one process to the next."
function steady(name::Symbol)::Symbol
    unsafe_load(Base.unsafe_convert(Ptr{UInt8}, name)) == UInt8('#') || return name
    pieces = split(String(name), '#')
    for i in 2:length(pieces)
        is_number(pieces[i]) || continue
        from_hygiene = i < length(pieces) && isempty(pieces[i-1]) && !isempty(pieces[i+1]) && !is_number(pieces[i+1])
        from_gensym = i == length(pieces) && isempty(pieces[2])
        (from_hygiene || from_gensym) && (pieces[i] = "")
    end
    return Symbol(join(pieces, '#'))
end

is_number(text::SubString{String})::Bool = !isempty(text) && all(isdigit, text)
