# Writes methods, their instances and what inference found for them.

"Code from an image is measured only when its compressed source is at least this long: small bodies explain nothing."
const LARGE_SOURCE_BYTES = 2048

function method_id(recorder::Recorder, method::Method)::Number64
    known = recorder.ids.methods
    haskey(known, method) && return known[method]
    callable, role = function_of(method)
    arguments = Number64[]
    slots = (@runtime ccall(:jl_uncompress_argnames, Any, (Any,), (@field method.slot_syms)::String))::Vector{Symbol}
    for index in 2:min(length(slots), (@field method.nargs)::Int32)
        push!(arguments, name_id(recorder, slots[index]))
    end
    @record(recorder.writer, Tag.METHOD,
        name_id(recorder, (@field method.name)::Symbol), module_id(recorder, (@field method.module)::Module),
        name_id(recorder, (@field method.file)::Symbol), (@field method.line)::Int32,
        type_id(recorder, @field method.sig), type_name_id(recorder, callable), role, arguments,
        (@field method.isva)::Bool, UInt64((@field method.nospecialize)::Int32 % UInt32),
        is_forced_inline(method), isdefined(method, :generator), is_in_image(method))
    return known[method] = length(known)
end

"The function that a user would say a method belongs to, or the type that it constructs, and the method's role in it."
function function_of(method::Method)::Tuple{TypeName,Int}
    parameters = (@field (data_type(@field method.sig)::DataType).parameters)::SimpleVector
    # A method on a union of functions belongs to no one function.
    own = something(parameter_type(parameters, 1), Any)::DataType
    callable, role, keywords = own, Role.PLAIN, Int((@field method.nkw)::Int32)
    if own === typeof(Core.kwcall)
        callable, role = parameter_type(parameters, 3), Role.KEYWORD_SORTER
    elseif keywords > 0 && startswith(own_name(type_name(own)), "##")
        callable, role = parameter_type(parameters, keywords + 2), Role.KEYWORD_BODY
    end
    callable === nothing && return type_name(own), Role.PLAIN
    type_name(callable) === type_name(Type{Int}) || return type_name(callable), role
    constructed = parameter_type((@field callable.parameters)::SimpleVector, 1)
    return type_name(constructed === nothing ? callable : constructed), role == Role.PLAIN ? Role.CONSTRUCTOR : role
end

parameter_type(parameters::SimpleVector, index::Int)::Union{Nothing,DataType} =
    index <= length(parameters) ? data_type(parameters[index]) : nothing

"A method's lowered code, compressed or not. A generated method has none."
source_of(method::Method)::Any = isdefined(method, :source) ? getfield(method, :source) : nothing

function is_forced_inline(method::Method)::Bool
    source = source_of(method)
    source === nothing && return false
    @static if VERSION >= v"1.10"
        return (@runtime ccall(:jl_ir_flag_inlining, UInt8, (Any,), source)) == 1
    else
        return (@runtime ccall(:jl_ir_inlining_cost, UInt16, (Any,), source)) != typemax(UInt16)
    end
end

"The `MethodInstance` of a `CodeInstance`, or the `MethodInstance` itself."
function instance_of(code::Any)::MethodInstance
    while !(code isa MethodInstance)
        code = @field code.def
    end
    return code
end

function instance_id(recorder::Recorder, instance::MethodInstance)::Number64
    ids = recorder.ids
    haskey(ids.instances, instance) && return ids.instances[instance]
    method = @field instance.def
    owner = method isa Method ? method_id(recorder, method) : NONE
    @record recorder.writer Tag.INSTANCE Maybe(owner) type_id(recorder, @field instance.specTypes) is_in_image(instance)
    # Top-level code is not kept, since it may refer to data that the script has dropped.
    owner == NONE || (ids.instances[instance] = ids.instance_count)
    return (ids.instance_count += 1) - 1
end

"Like `instance_id`, for an instance that the compiler works on."
function compiled_instance_id(recorder::Recorder, instance::MethodInstance)::Number64
    ids, id = recorder.ids, instance_id(recorder, instance)
    haskey(ids.compiled, id) && return id
    ids.compiled[id] = NONE
    @probing recorder Probe.LAYOUTS for argument in parts_of(data_type(@field instance.specTypes))
        write_layouts(recorder, argument)
    end
    method = @field instance.def
    if method isa Method && !haskey(ids.active_methods, method)
        ids.active_methods[method] = nothing
        @probing recorder Probe.SIZES measure_source(recorder, method, id)
    end
    return id
end

function write_inferred(recorder::Recorder, id::Number64, code::CodeInstance)::Nothing
    result = @field code.rettype
    returns = type_id(recorder, result)
    recorder.ids.compiled[id] == returns && return nothing
    recorder.ids.compiled[id] = returns
    @record recorder.writer Tag.INFERRED id returns
    @probing recorder Probe.LAYOUTS write_layouts(recorder, result)
end

function measure_source(recorder::Recorder, method::Method, instance::Number64)::Nothing
    source = source_of(method)
    source === nothing || (is_in_image(method) && compressed_bytes(source) < LARGE_SOURCE_BYTES) ||
        @record recorder.writer Tag.SIZE instance Measure.SOURCE_STATEMENTS statements_in(method, nothing, source)
    return nothing
end

compressed_bytes(source::Any)::Int = source isa String ? sizeof(source) : source isa Vector{UInt8} ? length(source) : 0

"Counts the statements in `source`. `code` is the `CodeInstance` that it is the optimised source of, or `nothing`."
function statements_in(method::Method, code::Any, source::Any)::Int
    if !(source isa CodeInfo)
        holder = code === nothing ? C_NULL : address_of(code)
        source = GC.@preserve code @runtime ccall(:jl_uncompress_ir, Any, (Any, Ptr{Cvoid}, Any), method, holder, source)
    end
    return length((@field source.code)::Vector{Any})
end

"Writes the size of an instance's code after inlining, where Julia has kept it."
function measure_optimized(recorder::Recorder, id::Number64, code::CodeInstance)::Nothing
    @static if VERSION >= v"1.12"
        # Code is dropped once it is emitted. Its line table stays, and has an entry for each statement.
        table, count = isdefined(code, :debuginfo) ? (@field getfield(code, :debuginfo).codelocs)::String : "", 0
        isempty(table) || for bit in 30:-1:0
            line = (@runtime ccall(:jl_uncompress1_codeloc, NTuple{3,Int32}, (Any, Int), table, count + 1 << bit))[1]
            line >= 0 && (count += 1 << bit)
        end
    else
        method, source = (@field instance_of(code).def), isdefined(code, :inferred) ? getfield(code, :inferred) : nothing
        is_kept = method isa Method && (source isa CodeInfo || compressed_bytes(source) > 0)
        count = is_kept ? statements_in(method, code, source) : 0
    end
    count > 0 && @record recorder.writer Tag.SIZE id Measure.IR_STATEMENTS count
    return nothing
end

"Writes all existing instances of each function that the compiler worked on, or with `all`, of every function."
function list_instances(recorder::Recorder, all::Bool)::Nothing
    functions, methods = Table(), Any[]
    for method::Method in keys(recorder.ids.active_methods)
        functions[function_of(method)[1]] = nothing
        push!(methods, method)
    end
    for method::Method in methods_under(method_tables(functions))
        (all || haskey(functions, function_of(method)[1])) && push!(methods, method)
    end
    for method::Method in methods
        # The field is one bare instance, or a vector with gaps.
        stored = @field method.specializations
        stored isa MethodInstance && instance_id(recorder, stored)
        stored isa SimpleVector && for index in 1:length(stored)
            instance = isassigned(stored, index) ? stored[index] : nothing
            instance isa MethodInstance && instance_id(recorder, instance)
        end
    end
    @record recorder.writer Tag.INSTANCES_LISTED all
end

"The nodes of Julia's method tables that hold every method of these functions."
function method_tables(functions::Table)::Vector{Any}
    @static if VERSION >= v"1.12"
        return Any[@field (@binding Core.methodtable).defs]
    else
        # Constructors and keyword sorters are filed under these two, and not under their own function.
        tables = Table()
        for name::TypeName in push!(push!(collect(keys(functions)), type_name(Type{Int})), type_name(typeof(Core.kwcall)))
            isdefined(name, :mt) && (tables[@field getfield(name, :mt).defs] = nothing)
        end
        return collect(keys(tables))
    end
end

function methods_under(pending::Vector{Any})::Vector{Any}
    methods = Any[]
    while !isempty(pending)
        node = pop!(pending)
        if node isa Core.TypeMapEntry
            method = @field node.func
            method isa Method && push!(methods, method)
            push!(pending, @field node.next)
        elseif node isa Core.TypeMapLevel
            for index in 1:nfields(node)
                isdefined(node, index) && push!(pending, getfield(node, index))
            end
        elseif node isa HashTable
            for index in 2:2:length(node)
                isassigned(node, index) && push!(pending, node[index])
            end
        end
    end
    return methods
end

"The runtime's identity tables hold keys and values in turn."
const HashTable = isdefined(Core, :Memory) ? Core.Memory{Any} : Vector{Any}
