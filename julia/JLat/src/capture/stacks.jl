# Writes call stacks, sharing their common callers.

const TOP_LEVEL = Symbol("top-level scope")
"A stack with more entries than this is written as its two ends."
const DEEP_STACK_ENTRIES = 1024
"Deep stacks are unwound until that has taken this many nanoseconds, plus `1 / DEEP_STACK_SHARE` of the run so far."
const DEEP_STACK_ALLOWANCE = 20_000_000
const DEEP_STACK_SHARE = 50
const OWN_SOURCE = dirname(@__DIR__)

const Backtrace = typeof(backtrace())
const InterpreterEntry = Base.typesplit(eltype(Backtrace), Ptr{Cvoid})

"Writes the Julia frames of the running task, and returns the id of that stack, or `NONE`."
function current_stack(recorder::Recorder)::Number64
    start = now(recorder)
    is_too_dear = recorder.stack_was_deep && recorder.deep_stack_time > DEEP_STACK_ALLOWANCE + start ÷ DEEP_STACK_SHARE
    # Unwinding can hang while Julia's own profiler takes a sample.
    (is_too_dear || (@runtime ccall(:jl_profile_is_running, Cint, ())) != 0) && return with_statement(recorder, NONE)
    entries, stack, kept = backtrace()::Backtrace, NONE, DEEP_STACK_ENTRIES ÷ 2
    for index in length(entries):-1:1
        if index <= kept || index > length(entries) - kept
            entry = entries[index]
            for frame in (entry isa Ptr{Cvoid} ? frames_at(recorder, entry) : interpreted_frames(recorder, entry))
                stack = stack_id(recorder, frame, stack)
            end
        elseif index == kept + 1
            stack = stack_id(recorder, frame_id(recorder, Symbol("(frames left out)"), nothing, 0, nothing, FrameKind.JULIA), stack)
        end
    end
    recorder.stack_was_deep = length(entries) > DEEP_STACK_ENTRIES
    recorder.stack_was_deep && (recorder.deep_stack_time += now(recorder) - start)
    return stack
end

"Adds the statement that is being evaluated, since top-level code has no frame while it is compiled."
function with_statement(recorder::Recorder, caller::Number64)::Number64
    file = unsafe_load(@runtime cglobal(:jl_filename, Ptr{UInt8}))
    line = Int(unsafe_load(@runtime cglobal(:jl_lineno, Cint)))
    (file == C_NULL || line <= 0) && return caller
    return stack_id(recorder, frame_id(recorder, TOP_LEVEL, Symbol(unsafe_string(file)), line, nothing, FrameKind.JULIA), caller)
end

function frames_at(recorder::Recorder, address::Ptr{Cvoid})::Vector{Number64}
    known = recorder.ids.addresses
    haskey(known, UInt(address)) && return known[UInt(address)]
    frames = Number64[]
    if has_users_code(library_at(address))
        found = (@runtime ccall(:jl_lookup_code_address, Any, (Ptr{Cvoid}, Cint), address, true))::SimpleVector
        for index in length(found):-1:1
            frame = found[index]::SimpleVector
            name, file, is_native, is_inlined = frame[1]::Symbol, frame[2]::Symbol, frame[5]::Bool, frame[6]::Bool
            # Whatever is inlined into one of the recorder's own frames is its own too.
            (is_native || startswith(String(file), OWN_SOURCE)) && break
            kind = is_inlined ? FrameKind.INLINED : FrameKind.JULIA
            push!(frames, frame_id(recorder, name, file, frame[3]::Int, is_inlined ? nothing : frame[4], kind))
        end
    end
    return known[UInt(address)] = frames
end

# Julia takes up to 10 ms to find a line in the system image. So it is asked only about new code and packages.
function has_users_code(library::LibraryInfo)::Bool
    library.base == C_NULL && return true
    path = unsafe_string(library.path)
    return contains(path, "/compiled/v1.") && !contains(path, "/share/julia/compiled/") && !contains(path, "/JLat/")
end

function interpreted_frames(recorder::Recorder, entry::InterpreterEntry)::Vector{Number64}
    frames, found = Number64[], Base.StackTraces.lookup(entry)::Vector{Base.StackTraces.StackFrame}
    for index in length(found):-1:1
        frame = found[index]
        startswith(String(frame.file), OWN_SOURCE) && break
        kind = index == length(found) ? FrameKind.JULIA : FrameKind.INLINED
        push!(frames, frame_id(recorder, frame.func, frame.file, frame.line, frame.linfo, kind))
    end
    return frames
end

function frame_id(recorder::Recorder, name::Symbol, file::Any, line::Int, code::Any, kind::Int)::Number64
    instance = code isa MethodInstance || code isa CodeInstance ? instance_of(code) : nothing
    owner = instance !== nothing && (@field instance.def) isa Method ? instance_id(recorder, instance) : NONE
    path = file isa Symbol && line > 0 ? name_id(recorder, file) : NONE
    key, known, writer = (name_id(recorder, name), path, Number64(line), owner, Number64(kind)), recorder.ids.frames, recorder.writer
    haskey(known, key) && return known[key]
    @put writer Tag.FRAME key[1] Maybe(path)
    path == NONE || put(writer, line)
    @record writer Maybe(owner) kind
    return known[key] = length(known)
end

function stack_id(recorder::Recorder, frame::Number64, caller::Number64)::Number64
    known = recorder.ids.stacks
    haskey(known, (frame, caller)) && return known[(frame, caller)]
    @record recorder.writer Tag.STACK frame Maybe(caller)
    return known[(frame, caller)] = length(known)
end

@noinline backtrace_of_call(_::Any)::Backtrace = backtrace()

"Finds where the runtime spreads a collection into arguments: that is the frame which only a call `f(xs...)` has."
function learn_splat(recorder::Recorder)::Nothing
    callee = Base.inferencebarrier(backtrace_of_call)
    plain, spread = callee(nothing)::Backtrace, callee(Base.inferencebarrier(Any[nothing])...)::Backtrace
    # Both backtraces share the frames of this function's callers. The splat's frame lies just inside this function's.
    shared = 0
    while shared < length(plain) && plain[end - shared] === spread[end - shared]
        shared += 1
    end
    splat = spread[end - shared - 1]::Ptr{Cvoid}
    frame = frame_id(recorder, :splat, nothing, 0, nothing, FrameKind.SPLAT)
    length(spread) > length(plain) && (recorder.ids.addresses[UInt(splat)] = Number64[frame])
    return nothing
end
