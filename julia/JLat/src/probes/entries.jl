# Records each entry into inference, with the call stack that caused it. The runtime calls the gate, the closure in
# recording.jl that receives Julia's hooks, in place of the compiler.

mutable struct Entries
    const source::TreeSource
    "The function that the runtime called before, and the world that it runs in."
    compiler::Any
    world::UInt
    "How many entries are open. Inner ones join the outermost one's tree. Julia lets one thread in at a time."
    depth::Int
    span::Number64
    open::Union{Nothing,NativeRequest}
    awaited::Union{Nothing,NativeRequest}
end

Entries() = Entries(TreeSource(), nothing, 0, 0, NONE, nothing, nothing)

compiler_world()::Ptr{UInt} = @runtime cglobal(:jl_typeinf_world, UInt)

function start_entries(entries::Entries, gate::Any)::Nothing
    entries.world = unsafe_load(compiler_world())
    @static if VERSION >= v"1.12"
        entries.compiler = unsafe_pointer_to_objref(unsafe_load(@runtime cglobal(:jl_typeinf_func, Ptr{Cvoid})))
    else
        entries.compiler = @binding Core.Compiler.typeinf_ext_toplevel
    end
    set_compiler(entries, gate)
end

function set_compiler(entries::Entries, compiler::Any)::Nothing
    world = compiler_world()
    @runtime ccall(:jl_set_typeinf_func, Cvoid, (Any,), compiler)
    # That call also moved the compiler to the current world, where packages may have invalidated it, so undo that.
    unsafe_store!(world, entries.world)
    return nothing
end

"Writes what the compiler has done since the last hook. Call it before writing any record with a later time."
function catch_up(recorder::Recorder, entries::Entries, at::Number64)::Nothing
    entries.depth > 0 && return nothing
    # `return_type` infers without passing through the entry, and the counter moves for that too.
    tree, request = Tree(), entries.awaited
    @probing recorder Probe.INFERENCE_TREE tree = take_tree(recorder, entries.source, CodeInstance[])
    request === nothing || @probing recorder Probe.LLVM_TOTALS begin
        request.counter += min(sum(tree.exclusive), max(compile_counter() - request.counter - 1, 0))
        write_native(recorder, request, at) && (entries.awaited = nothing)
    end
    recorder.busy += write_tree(recorder, tree)
    return nothing
end

function entry_begins(recorder::Recorder, entries::Entries, instance::MethodInstance, at::Number64)::Nothing
    if (entries.depth += 1) > 1
        return @probing recorder Probe.INFERENCE_TREE take_finished(entries.source, entries.depth > 2)
    end
    @probing recorder Probe.INFERENCE_ENTRIES begin
        id, stack, counter, site = compiled_instance_id(recorder, instance), NONE, Number64(0), place(recorder)
        @probing recorder Probe.CALL_STACKS begin
            stack = current_stack(recorder)
            (@field instance.def) isa Method || (stack = with_statement(recorder, stack))
        end
        @probing recorder Probe.LLVM_TOTALS counter = compile_counter()
        # If an unfinished request on this task made this entry too, the counter will cover both, so its start is kept.
        earlier = entries.awaited
        start = earlier !== nothing && earlier.place == site ? earlier.start : at
        entries.span = begin_span(recorder, at, site, Activity.INFERENCE_ENTRY, id, stack)
        entries.open = NativeRequest(id, stack, site, CodeInstance[], start, counter, at)
        entries.awaited = nothing
    end
end

function entry_ends(recorder::Recorder, entries::Entries, result::Any, at::Number64)::Nothing
    request = entries.open
    if (entries.depth -= 1) > 0
        return @probing recorder Probe.INFERENCE_TREE take_finished(entries.source, true)
    end
    request === nothing && return nothing
    @probing recorder Probe.INFERENCE_TREE write_tree(recorder, take_tree(recorder, entries.source, request.code))
    @static VERSION >= v"1.12" && @probing recorder Probe.LLVM_TOTALS find_uncompiled(request.code, result)
    end_span(recorder, at, entries.span)
    recorder.busy += at - request.written
    request.written = at
    entries.open, entries.awaited = nothing, request
    return nothing
end
