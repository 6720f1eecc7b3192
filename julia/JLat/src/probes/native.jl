# Records the time from the end of inference until the native code is ready.
#
# No hook is called then. But Julia's compile counter moves by the length of the whole request once it returns, so the
# next hook of any kind can tell when that was.

"The last entry into inference, until the request that made it has returned."
mutable struct NativeRequest
    const instance::Number64
    const stack::Number64
    const place::Place
    "The code that the request may compile. From 1.12 on, Julia keeps LLVM's time in each `CodeInstance`."
    const code::Vector{CodeInstance}
    "The clock and the compile counter as the request began."
    const start::Number64
    counter::Number64
    "The time up to which the request has been written to the capture."
    written::Number64
end

"Writes the request's time up to `at`, and returns whether it is over."
function write_native(recorder::Recorder, request::NativeRequest, at::Number64)::Bool
    counted = compile_counter() - request.counter
    stop = counted == 0 ? at : min(at, request.start + counted)
    if stop > request.written
        steps = native_steps(recorder, request, stop - request.written)
        span = begin_span(recorder, request.written, request.place, Activity.JIT, request.instance, request.stack)
        write_work(recorder, request.place, steps)
        end_span(recorder, stop, span)
        recorder.busy += stop - request.written
        request.written = stop
    end
    return counted != 0
end

"""
Divides `time` by LLVM's own figures. What they leave is mostly linking, and names no instance. But if the instance that
was asked for has no figure, as for top-level code and before Julia 1.12, the rest holds its own time and names it.
"""
function native_steps(recorder::Recorder, request::NativeRequest, time::Number64)::Vector{Step}
    steps, known, left, owner = Step[], Number64(0), time, request.instance
    for code in request.code
        known += llvm_time(code)
    end
    for code in request.code
        share = floor(Number64, llvm_time(code) * min(1.0, time / max(known, 1)))
        share > 0 || continue
        id = instance_id(recorder, instance_of(code))
        id == request.instance && (owner = NONE)
        push!(steps, Step(Activity.LLVM, id, 0, share))
        left -= share
    end
    return push!(steps, Step(Activity.LLVM, owner, 0, left))
end
