# The inference tree up to Julia 1.11, from the timers in `Core.Compiler.Timings`.

mutable struct TreeSource
    "The vector that finished trees join. A precompile workload or another profiler may put a new one in its place."
    trees::Any
    read::Int
    "The vector that this recording put in place. No other may be emptied, since its owner still needs it."
    own::Any
end

TreeSource() = TreeSource(nothing, 0, nothing)

timers()::Any = @binding (@binding Core.Compiler.Timings)._timings

function set_timing(is_on::Bool)::Nothing
    fill!((@binding Core.Compiler.__measure_typeinf__)::Array{Bool,0}, is_on)
    return nothing
end

function start_tree(source::TreeSource)::Nothing
    Threads.maxthreadid() - ngcthreads() > 1 &&
        throw(Unavailable("this Julia's inference timers are unsafe with threads; profile with one thread"))
    invokelatest(@binding (@binding Core.Compiler.Timings).reset_timings)
    # The timers unwind the whole stack for each tree that ends under their own root. So the root gets another instance.
    root = elements_of(timers())[1]
    other = @runtime ccall(:jl_new_method_instance_uninit, Any, ())
    Core.arrayset(true, timers(), with_field(root, :mi_info, with_field((@field root.mi_info), :mi, other)), 1)
    source.own = @field root.children
    set_timing(true)
end

ngcthreads()::Int = @static isdefined(Threads, :ngcthreads) ? Threads.ngcthreads() - 1 : 0

"A copy of an immutable struct with one field changed."
function with_field(object::Any, name::Symbol, value::Any)::Any
    fields = Any[]
    for index in 1:nfields(object)
        push!(fields, fieldname(typeof(object), index) === name ? value : getfield(object, index))
    end
    return @runtime ccall(:jl_new_structv, Any, (Any, Ptr{Any}, UInt32), typeof(object), fields, length(fields))
end

precompile(with_field, (Any, Symbol, Any))

function stop_tree(::TreeSource)::Nothing
    set_timing(false)
    invokelatest(@binding (@binding Core.Compiler.Timings).reset_timings)
    return nothing
end

# The timers count nested entries as part of the outer tree by themselves.
take_finished(::TreeSource, ::Bool)::Nothing = nothing

function take_tree(recorder::Recorder, source::TreeSource, ::Vector{CodeInstance})::Tree
    running, tree, pending, callers = elements_of(timers()), Tree(), Any[], Int[]
    trees = @field running[1].children
    roots = elements_of(trees)
    trees === source.trees || ((source.trees, source.read) = (trees, 0))
    for index in length(roots):-1:source.read + 1
        push!(pending, roots[index])
        push!(callers, 0)
    end
    source.read = length(roots)
    while !isempty(pending)
        timing = pop!(pending)
        instance, exclusive = (@field (@field timing.mi_info).mi)::MethodInstance, (@field timing.time)::UInt64 % Number64
        id = compiled_instance_id(recorder, instance)
        code = isdefined(instance, :cache) ? getfield(instance, :cache) : nothing
        if code isa CodeInstance
            write_inferred(recorder, id, code)
            exclusive >= SHORTEST_MEASURED && @probing recorder Probe.SIZES measure_optimized(recorder, id, code)
        end
        frame, callees = add_frame(tree, id, pop!(callers), exclusive), elements_of(@field timing.children)
        for index in length(callees):-1:1
            push!(pending, callees[index])
            push!(callers, frame)
        end
    end
    # The trees refer to the constants of the code that was inferred, which would never be freed.
    if trees === source.own && source.read > 0
        empty!(trees)
        source.read = 0
    end
    # A precompile workload turns the timers off when it ends.
    length(running) == 1 && set_timing(true)
    return tree
end

llvm_time(::CodeInstance)::Number64 = 0
