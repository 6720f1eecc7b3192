# Writes each type once, as a node that refers to its parameters by id.

"A value in a type parameter that has more fields than this is written as `…`."
const MAX_VALUE_PARTS = 1 << 16

function type_id(recorder::Recorder, root::Any)::Number64
    id = get(recorder.ids.types, root, NONE)
    id == NONE || return id
    id = write_type_tree(recorder, root)
    due = recorder.ids.due_aliases
    while !isempty(due)
        alias = pop!(due)::Pair{Symbol,Any}
        @record recorder.writer Tag.ALIAS name_id(recorder, alias.first) write_type_tree(recorder, alias.second)
    end
    return id
end

# This walk does not recurse, because a type can be nested deeper than a task's stack allows.
function write_type_tree(recorder::Recorder, root::Any)::Number64
    types, pending, ids = recorder.ids.types, Any[], Number64[]
    push!(pending, root)
    while !isempty(pending)
        object, waiting = pending[end], length(pending)
        if haskey(types, object)
            pop!(pending)
            continue
        end
        empty!(ids)
        for part in parts_of(object)
            id = get(types, part, NONE)
            id == NONE ? push!(pending, part) : push!(ids, id)
        end
        if length(pending) == waiting
            write_type(recorder, pop!(pending), ids)
            types[object] = length(types)
        end
    end
    return types[root]
end

"The types and values that a type is made of. A struct in a type parameter is made of its fields and its type."
function parts_of(object::Any)::Vector{Any}
    parts = Any[]
    if object isa DataType
        for parameter in (@field object.parameters)::SimpleVector
            push!(parts, parameter)
        end
    elseif object isa Union
        rest = object
        while rest isa Union
            first = @field rest.a
            first isa Union ? append!(parts, parts_of(first)) : push!(parts, first)
            rest = @field rest.b
        end
        push!(parts, rest)
    elseif object isa UnionAll
        push!(push!(parts, @field object.var), @field object.body)
    elseif object isa TypeVar
        push!(push!(parts, @field object.lb), @field object.ub)
    elseif object isa Core.TypeofVararg
        isdefined(object, :T) && push!(parts, getfield(object, :T))
        isdefined(object, :N) && push!(parts, getfield(object, :N))
    elseif is_composite(object)
        for index in 1:nfields(object)
            push!(parts, getfield(object, index))
        end
        push!(parts, typeof(object))
    end
    return parts
end

is_composite(value::Any)::Bool =
    !(value isa Type || ismutable(value) || isprimitivetype(typeof(value))) && nfields(value) <= MAX_VALUE_PARTS

function write_type(recorder::Recorder, object::Any, parts::Vector{Number64})::Nothing
    writer = recorder.writer
    if object isa DataType
        @record writer Tag.TYPE Node.DATA type_name_id(recorder, type_name(object)) parts isconcretetype(object)
    elseif object isa Union || object === Union{}
        @record writer Tag.TYPE Node.UNION parts
    elseif object isa UnionAll
        @record writer Tag.TYPE Node.UNION_ALL parts[1] parts[2]
    elseif object isa TypeVar
        @record writer Tag.TYPE Node.VAR name_id(recorder, (@field object.name)::Symbol) parts[1] parts[2]
    elseif object isa Core.TypeofVararg
        @record writer Tag.TYPE Node.VARARG Maybe(get(parts, 1, NONE)) Maybe(get(parts, 2, NONE))
    elseif object isa Int64
        @record writer Tag.TYPE Node.INT (object << 1 ⊻ object >> 63) % UInt64
    elseif object isa Symbol
        @record writer Tag.TYPE Node.SYMBOL name_id(recorder, object)
    elseif object isa Module
        @record writer Tag.TYPE Node.LITERAL module_id(recorder, object)
    elseif is_composite(object)
        @record writer Tag.TYPE Node.COMPOSITE pop!(parts) parts
    else
        @record writer Tag.TYPE Node.LITERAL name_id(recorder, literal(object))
    end
end

"A primitive value as Julia code. It calls no `show` method that a user could have written."
function literal(value::Any)::String
    value isa Bool && return value ? "true" : "false"
    value isa Char && return repr(value)
    value isa Float64 && return string(value)
    value isa Float32 && return repr(value)
    value isa Float16 && return string("Float16(", string(value), ")")
    of = typeof(value)
    size = isprimitivetype(of) ? Core.sizeof(of) : 0
    1 <= size <= 16 || return "…"
    bits = UInt128(0)
    GC.@preserve value for index in size:-1:1
        bits = bits << 8 | unsafe_load(Ptr{UInt8}(address_of(value)), index)
    end
    value isa Unsigned && return string("0x", string(bits; base=16, pad=2size))
    unused = 128 - 8size
    return string(String(nameof(of)), "(", string(((bits << unused) % Int128) >> unused), ")")
end

type_name(of::DataType)::TypeName = @field of.name

own_name(name::TypeName)::String = String((@field name.name)::Symbol)

"The `DataType` under any `where` clauses, or under a type variable's upper bound."
function data_type(of::Any)::Union{Nothing,DataType}
    while of isa UnionAll || of isa TypeVar
        of = of isa UnionAll ? (@field of.body) : (@field of.ub)
    end
    return of isa DataType ? of : nothing
end

function type_name_id(recorder::Recorder, name::TypeName)::Number64
    known = recorder.ids.type_names
    haskey(known, name) && return known[name]
    text, home, wrapper = own_name(name), (@field name.module)::Module, @field name.wrapper
    kind = kind_of(text, isabstracttype(data_type(wrapper)::DataType))
    bound = Symbol(kind == TypeKind.FUNCTION ? text[2:end] : text)
    exported = home === Main || is_exported(home, bound)
    @record recorder.writer Tag.TYPE_NAME name_id(recorder, text) module_id(recorder, home) kind exported
    id = known[name] = length(known)
    wrapper isa UnionAll && queue_aliases(recorder.ids, name, home === Core ? Base : home)
    return id
end

# `##f#1` is the keyword body of `f`, and `#1#2` or `#f#1` is a closure.
function kind_of(name::String, is_abstract::Bool)::Int
    startswith(name, '#') || return is_abstract ? TypeKind.ABSTRACT : TypeKind.STRUCT
    return startswith(name, "##") || findnext('#', name, 2) === nothing ? TypeKind.FUNCTION : TypeKind.CLOSURE
end

"Notes the exported names, such as `Vector`, under which Julia prints types of this name."
function queue_aliases(ids::Tables, name::TypeName, home::Module)::Nothing
    haskey(ids.aliases, home) || (ids.aliases[home] = exported_aliases(home))
    for alias::Pair{Symbol,Any} in ids.aliases[home]::Vector{Any}
        type_name(data_type(alias.second)::DataType) === name && push!(ids.due_aliases, alias)
    end
end

function exported_aliases(home::Module)::Vector{Any}
    aliases = Any[]
    for name::Symbol in exported_names(home)
        value = constant_of(home, name)
        of = data_type(value)
        of === nothing || value === (@field type_name(of).wrapper) || push!(aliases, Pair{Symbol,Any}(name, value))
    end
    return aliases
end

function module_id(recorder::Recorder, home::Module)::Number64
    known = recorder.ids.modules
    return haskey(known, home) ? known[home] : known[home] = name_id(recorder, module_path(home))
end

function module_path(home::Module)::String
    is_top = home === Base || home === Core || parentmodule(home) === home
    return is_top ? String(nameof(home)) : string(module_path(parentmodule(home)), ".", String(nameof(home)))
end
