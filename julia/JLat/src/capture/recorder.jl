# The state of one recording, and the records that every probe writes.

"The recorder's own work is recorded as a pause only from this many nanoseconds on, since a record costs nearly that."
const SHORTEST_PAUSE = 20_000

struct Place
    thread::Number64
    task::Number64
end

put(writer::Writer, place::Place)::Nothing = @put writer place.thread place.task

"Work that is known by its duration only. `subject` is the id of its instance or of its package's name."
struct Step
    activity::Number64
    subject::Number64
    depth::Number64
    exclusive::Number64
end

# Each further kind of dictionary would add a fifth of a second to the first run on a Julia.
const Ids = IdDict{Any,Number64}
const Table = IdDict{Any,Any}

"The ids of all that has been written. A table's next id is its length, unless it has a `_count` field."
mutable struct Tables
    const names::Ids
    const symbols::Ids
    const modules::Ids
    const type_names::Ids
    const types::Ids
    const methods::Ids
    const instances::Ids
    const frames::Ids
    const stacks::Ids
    const tasks::Ids
    "For each instance that the compiler worked on, the return type that was last written, or `NONE`."
    const compiled::Ids
    "The methods that the compiler worked on, as keys."
    const active_methods::Table
    "The types that were searched for large values, as keys."
    const searched_types::Table
    "For each type that was laid out, its leaves and how many of them are references."
    const leaves::Table
    "For each code address, its frames, outermost first."
    const addresses::Table
    "For each module that was searched, its exported aliases."
    const aliases::Table
    const due_aliases::Vector{Any}
    instance_count::Number64
    span_count::Number64
end

Tables() = Tables(
    Ids(), Ids(), Ids(), Ids(), Ids(), Ids(), Ids(), Ids(), Ids(), Ids(), Ids(),
    Table(), Table(), Table(), Table(), Table(), Any[], 0, 0,
)

mutable struct Recorder
    const writer::Writer
    const ids::Tables
    "The reading of `time_ns` that is time zero of the records."
    origin::Number64
    const lock::Threads.SpinLock
    owner::Union{Nothing,Task}
    "Bit `probe` is set while that probe runs."
    running::UInt64
    "Why each probe dropped out during the start. It is `nothing` once the first record has listed them."
    failures::Union{Nothing,Table}
    "The sum of the recorder's own pauses."
    paused::Number64
    "The sum of those pauses and of the time in the compiler."
    busy::Number64
    deep_stack_time::Number64
    stack_was_deep::Bool
    compile_start::Number64
    gc_start::Number64
end

Recorder(sink::IOStream) =
    Recorder(Writer(sink), Tables(), 0, Threads.SpinLock(), nothing, 0, Table(), 0, 0, 0, false, 0, 0)

now(recorder::Recorder)::Number64 = time_ns() % Number64 - recorder.origin

"Converts seconds since 1970, as in a file's `mtime`."
from_unix_time(recorder::Recorder, seconds::Float64)::Number64 = now(recorder) - round(Number64, (time() - seconds) * 1e9)

is_running(recorder::Recorder, probe::Int)::Bool = isodd(recorder.running >> probe)

"`@probing recorder probe expression` evaluates the expression if that probe runs, and drops the probe if it throws."
macro probing(recorder::Symbol, probe::Any, expression::Any)
    return quote
        is_running($(esc(recorder)), $(esc(probe))) && try
            $(esc(expression))
        catch problem
            drop($(esc(recorder)), $(esc(probe)), problem)
        end
        nothing
    end
end

function drop(recorder::Recorder, probe::Int, problem::Any)::Nothing
    # A script that recurses deeply leaves no room on the stack. That costs one record, and the probe still works.
    recorder.writer.used = recorder.writer.whole
    problem isa StackOverflowError && return nothing
    recorder.running &= ~(UInt64(1) << probe)
    reason = problem isa Unavailable ? problem.reason : invokelatest(describe_failure, problem)::String
    failures = recorder.failures
    if failures === nothing
        @record recorder.writer Tag.DROPPED probe true reason
    else
        failures[probe] = reason
    end
    return nothing
end

describe_failure(problem::Any)::String = "it failed in this Julia: " * first_line(problem)

first_line(problem::Any)::String = first(split(sprint(showerror, problem), '\n'))

function place(recorder::Recorder)::Place
    tasks = recorder.ids.tasks
    return Place(Threads.threadid() - 1, get!(tasks, objectid(current_task()), Number64(length(tasks))))
end

function name_id(recorder::Recorder, text::String)::Number64
    names = recorder.ids.names
    haskey(names, text) && return names[text]
    @record recorder.writer Tag.NAME text
    return names[text] = length(names)
end

function name_id(recorder::Recorder, symbol::Symbol)::Number64
    id = get(recorder.ids.symbols, symbol, NONE)
    return id != NONE ? id : recorder.ids.symbols[symbol] = name_id(recorder, String(symbol))
end

function begin_span(recorder::Recorder, at::Number64, site::Place, activity::Int, subject::Number64, stack::Number64)::Number64
    @record recorder.writer Tag.BEGIN at site activity subject Maybe(stack)
    return (recorder.ids.span_count += 1) - 1
end

end_span(recorder::Recorder, at::Number64, span::Number64)::Nothing = @record recorder.writer Tag.END at span Maybe(NONE)

"Writes steps, in pre-order, whose time is taken out of the span that is open at `site`."
function write_work(recorder::Recorder, site::Place, steps::Vector{Step})::Nothing
    isempty(steps) && return nothing
    writer = recorder.writer
    @put writer Tag.WORK site Maybe(NONE) length(steps)
    for step in steps
        put(writer, step.activity)
        step.activity == Activity.LLVM ? put(writer, Maybe(step.subject)) : put(writer, step.subject)
        @put writer step.depth step.exclusive
    end
    end_record(writer)
end

"Records the time since `start` as the recorder's own, so that it is not charged to the script."
function write_pause(recorder::Recorder, start::Number64)::Nothing
    stop = now(recorder)
    stop - start < SHORTEST_PAUSE && return nothing
    recorder.paused += stop - start
    recorder.busy += stop - start
    @record recorder.writer Tag.PAUSE PROBE_PAUSE Threads.threadid() - 1 start stop
end

"Julia's own count of its time in the compiler. It moves only when the outermost request for code returns."
compile_counter()::Number64 = ((@runtime ccall(:jl_cumulative_compile_time_ns, UInt64, ())) % Number64)

gc_counter()::Number64 = (@runtime ccall(:jl_gc_total_hrtime, UInt64, ())) % Number64

function write_tick(recorder::Recorder)::Nothing
    compile = gc = Number64(0)
    @probing recorder Probe.COUNTERS begin
        compile, gc = compile_counter() - recorder.compile_start, gc_counter() - recorder.gc_start
    end
    @record recorder.writer Tag.TICK now(recorder) compile gc recorder.paused UInt64(Sys.maxrss())
end
