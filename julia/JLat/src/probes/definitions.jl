# Records each method that is defined. Julia calls the tracer where it cannot change worlds, so the tracer only queues
# the method, and the next hook writes it.

const DEFINED = Any[]
const DEFINED_LOCK = Threads.SpinLock()

function method_defined(method::Any)::Nothing
    lock(DEFINED_LOCK)
    push!(DEFINED, method)
    unlock(DEFINED_LOCK)
    return nothing
end

set_tracer(tracer::Ptr{Cvoid})::Nothing = @runtime ccall(:jl_register_newmeth_tracer, Cvoid, (Ptr{Cvoid},), tracer)

start_definitions()::Nothing = set_tracer(@cfunction(method_defined, Cvoid, (Any,)))

function write_definitions(recorder::Recorder)::Nothing
    isempty(DEFINED) && return nothing
    lock(DEFINED_LOCK)
    methods = copy(DEFINED)
    empty!(DEFINED)
    unlock(DEFINED_LOCK)
    for method in methods
        @record recorder.writer Tag.DEFINED place(recorder) method_id(recorder, method::Method)
    end
end
