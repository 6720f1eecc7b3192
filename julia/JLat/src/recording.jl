# Starts and stops a recording. Julia's hooks call one closure, the gate, and `route` passes each call to its probe.

const PROBES = Int[
    Probe.COUNTERS, Probe.CALL_STACKS, Probe.SIZES, Probe.LAYOUTS, Probe.LISTING, Probe.TEST_SETS, Probe.DEFINITIONS,
    Probe.INVALIDATIONS, Probe.IMPORTS, Probe.PARSING, Probe.LLVM_TOTALS, Probe.INFERENCE_TREE, Probe.INFERENCE_ENTRIES,
]

mutable struct Settings
    "Time zero of the records, in seconds since 1970. Without one it is when the probes are in place."
    origin::Union{Nothing,Float64}
    "The probes to leave out."
    const without::Vector{Int}
    "The `Sys.BINDIR` through which the Julia processes that this one starts are recorded too."
    children::Union{Nothing,String}
    "Whether to list the instances of every function, and not only of those that the compiler worked on."
    all_instances::Bool
    const parsing::Parsing
end

Settings() = Settings(nothing, Int[], nothing, false, Parsing())

struct Recording
    recorder::Recorder
    settings::Settings
    entries::Entries
    parsing::Parsing
    imports::Vector{Import}
    invalidations::Invalidations
    test_sets::Vector{Any}
end

mutable struct Guest
    "The world in which this package was loaded. Nothing that is loaded later can invalidate its code there."
    world::UInt
    gate::Any
    "The last recording. A hook that was called just as it stopped still needs the compiler and the parser from it."
    recording::Union{Nothing,Recording}
    is_recording::Bool
end

const GUEST = Guest(0, nothing, nothing, false)

function __init__()::Nothing
    GUEST.world, GUEST.gate, GUEST.recording, GUEST.is_recording = Base.get_world_counter(), nothing, nothing, false
    return nothing
end

"Calls a function of this package in the world where it needs no compiling."
in_own_world(action::Any, arguments::Any...)::Any = invoke_in_world(GUEST.world, action, arguments...)

# Julia calls its hooks in worlds that are older than this package. An opaque closure can be called in any world, and
# runs in the one in which it was made. No image can hold its code, so it is interpreted instead of compiled.
module Gate
Base.Experimental.@compiler_options compile=min infer=no
leading_to(@nospecialize(route::Any))::Any = Base.Experimental.@opaque (arguments...) -> route(Core.svec(arguments...))
end

function route(arguments::SimpleVector)::Any
    recording, first = GUEST.recording::Recording, arguments[1]
    length(arguments) == 5 && !(first isa MethodInstance) && return parse_text(recording, arguments)
    first isa MethodInstance && return infer(recording, first, arguments)
    at = enter(recording)
    at == NONE && return nothing
    recorder = recording.recorder
    try
        if first isa Module
            push!(recording.parsing.expected, arguments[2]::String)
        elseif first isa Base.PkgId
            @probing recorder Probe.IMPORTS package_loaded(recorder, recording.imports, first, at)
        elseif first === :importing
            @probing recorder Probe.IMPORTS import_begins(recorder, recording.imports, arguments[2]::Symbol, at)
        elseif first === :imported
            @probing recorder Probe.IMPORTS import_ends(recorder, recording.imports, arguments[2]::Symbol, at, is_running(recorder, Probe.CHILDREN))
        end
    finally
        leave(recording, at)
    end
    return nothing
end

function infer(recording::Recording, instance::MethodInstance, arguments::SimpleVector)::Any
    entries = recording.entries
    at = enter(recording)
    at == NONE && return invoke_in_world(entries.world, entries.compiler, arguments...)
    entry_begins(recording.recorder, entries, instance, at)
    result = nothing
    try
        leave(recording, at)
        return result = invoke_in_world(entries.world, entries.compiler, arguments...)
    finally
        at = enter(recording)
        if at != NONE
            entry_ends(recording.recorder, entries, result, at)
            leave(recording, at)
        end
    end
end

function parse_text(recording::Recording, arguments::SimpleVector)::Any
    recorder, parsing, path = recording.recorder, recording.parsing, arguments[2]
    at = path isa String && recording.entries.depth == 0 ? enter(recording) : NONE
    at == NONE && return invoke_in_world(parsing.world, parsing.parser, arguments...)
    text = overlaid(parsing, arguments[1], path::String, arguments[5])
    will_run = note_text(recorder, parsing, text, path::String, arguments[5])
    span = begin_span(recorder, at, place(recorder), Activity.PARSE, name_id(recorder, path::String), NONE)
    try
        leave(recording, at)
        result = invoke_in_world(parsing.world, parsing.parser, text, path, arguments[3], arguments[4], arguments[5])
        will_run && result isa SimpleVector && is_running(recorder, Probe.IMPORTS) && mark_imports(result[1], GUEST.gate)
        return result
    finally
        at = enter(recording)
        if at != NONE
            end_span(recorder, at, span)
            leave(recording, at)
        end
    end
end

"Locks the recorder and brings it up to date. Returns the time, or `NONE` if nothing may be recorded now."
function enter(recording::Recording)::Number64
    recorder = recording.recorder
    (GUEST.is_recording && recorder.owner !== current_task()) || return NONE
    Base.sigatomic_begin()
    lock(recorder.lock)
    recorder.owner = current_task()
    at = now(recorder)
    GUEST.is_recording || (release(recorder); return NONE)
    catch_up(recording, at)
    return at
end

function catch_up(recording::Recording, at::Number64)::Nothing
    recorder = recording.recorder
    catch_up(recorder, recording.entries, at)
    recording.entries.depth == 0 || return nothing
    @probing recorder Probe.DEFINITIONS write_definitions(recorder)
    @probing recorder Probe.INVALIDATIONS write_invalidations(recorder, recording.invalidations, at)
    @probing recorder Probe.TEST_SETS write_test_sets(recorder, recording.test_sets, false)
end

# Each hook leaves the file up to date, so a run that is killed keeps all that it recorded.
function leave(recording::Recording, entered::Number64)::Nothing
    recorder = recording.recorder
    try
        write_pause(recorder, entered)
        if recording.entries.depth <= 1
            write_tick(recorder)
            write_chunk(recorder.writer)
        end
        request = recording.entries.awaited
        request === nothing || (request.written = now(recorder))
    catch
        # The disk is full. The script goes on, and jlat reports that the profile ends early.
        GUEST.is_recording = false
    finally
        release(recorder)
    end
    return nothing
end

function release(recorder::Recorder)::Nothing
    recorder.owner = nothing
    unlock(recorder.lock)
    Base.sigatomic_end()
    return nothing
end

"Appends records to the file at `path` until `stop`."
function start(path::String, settings::Settings)::Nothing
    recorder, probes = Recorder(open(path, "a"; lock=false)), copy(PROBES)
    recording = GUEST.recording = Recording(recorder, settings, Entries(), settings.parsing, Import[], Invalidations(), Any[])
    if GUEST.gate === nothing
        GUEST.gate = Base.inferencebarrier(Gate.leading_to)(route)
        GUEST.gate(:nothing)
    end
    settings.children === nothing || push!(probes, Probe.CHILDREN)
    for probe in probes
        recorder.running |= UInt64(1) << probe
        @probing recorder probe begin
            probe in settings.without && throw(Unavailable("it was left out on request"))
            start_probe(recording, probe)
        end
    end
    origin = settings.origin
    recorder.origin = origin === nothing ? now(recorder) : from_unix_time(recorder, origin)
    write_runtime(recorder, probes)
    write_chunk(recorder.writer)
    GUEST.is_recording = true
    return nothing
end

function start_probe(recording::Recording, probe::Int)::Nothing
    recorder = recording.recorder
    if probe == Probe.COUNTERS
        @runtime ccall(:jl_cumulative_compile_timing_enable, Cvoid, ())
        recorder.compile_start, recorder.gc_start = compile_counter(), gc_counter()
    elseif probe == Probe.LLVM_TOTALS
        is_running(recorder, Probe.COUNTERS) || throw(Unavailable("it needs Julia's compile counter"))
    end
    probe == Probe.CALL_STACKS && learn_splat(recorder)
    probe == Probe.CHILDREN && setglobal!(Sys, :BINDIR, recording.settings.children)
    probe == Probe.DEFINITIONS && start_definitions()
    probe == Probe.INVALIDATIONS && start_invalidations(recording.invalidations)
    probe == Probe.IMPORTS && push!(package_callbacks(), GUEST.gate)
    probe == Probe.PARSING && start_parsing(recording.parsing, GUEST.gate)
    probe == Probe.INFERENCE_TREE && start_tree(recording.entries.source)
    probe == Probe.INFERENCE_ENTRIES && start_entries(recording.entries, GUEST.gate)
    return nothing
end

function write_runtime(recorder::Recorder, probes::Vector{Int})::Nothing
    writer, failures, options = recorder.writer, recorder.failures::Table, Base.JLOptions()
    @put writer Tag.RUNTIME now(recorder) GUEST_TIER length(probes)
    for probe in probes
        @put writer probe haskey(failures, probe)
        haskey(failures, probe) && put(writer, failures[probe]::String)
    end
    @record(writer, Threads.nthreads(:default) + Threads.nthreads(:interactive),
        ccall(:jl_is_debugbuild, Cint, ()) != 0, option(options, :opt_level, 2), option(options, :debug_level, 1),
        option(options, :check_bounds, 0) == 1, option(options, :code_coverage, 0) != 0, option(options, :malloc_log, 0) != 0,
        option(options, :use_compiled_modules, 1) == 0, option(options, :use_pkgimages, 1) == 0, Maybe(NONE))
    recorder.failures = nothing
    return nothing
end

function option(options::Any, name::Symbol, usual::Int)::Int
    value = isdefined(options, name) ? getfield(options, name) : nothing
    return value isa Int8 ? value : usual
end

"Completes the file, and puts Julia's hooks back as they were."
function stop()::Nothing
    recording = GUEST.recording
    (recording === nothing || !isopen(recording.recorder.writer.sink)) && return nothing
    recorder = recording.recorder
    # A signal can end the process while this task is in a hook. Then only the whole records are kept.
    at = enter(recording)
    GUEST.is_recording = false
    try
        for probe in PROBES
            stop_probe(recording, probe)
        end
        if at != NONE
            @probing recorder Probe.TEST_SETS write_test_sets(recorder, recording.test_sets, true)
            @probing recorder Probe.LISTING list_instances(recorder, recording.settings.all_instances)
            write_pause(recorder, at)
            write_tick(recorder)
        end
        write_chunk(recorder.writer)
        close(recorder.writer.sink)
    finally
        at == NONE || release(recorder)
    end
    return nothing
end

# A probe that has dropped out may still have its hook in place, so each is undone as far as this Julia allows.
function stop_probe(recording::Recording, probe::Int)::Nothing
    probe in recording.settings.without && return nothing
    entries, parsing = recording.entries, recording.parsing
    try
        probe == Probe.INFERENCE_ENTRIES && entries.compiler !== nothing && set_compiler(entries, entries.compiler)
        probe == Probe.INFERENCE_TREE && stop_tree(entries.source)
        probe == Probe.INVALIDATIONS && stop_invalidations(recording.invalidations)
        probe == Probe.IMPORTS && remove_gate(package_callbacks())
        probe == Probe.COUNTERS && is_running(recording.recorder, probe) && ccall(:jl_cumulative_compile_timing_disable, Cvoid, ())
        if probe == Probe.DEFINITIONS
            set_tracer(C_NULL)
            empty!(DEFINED)
        elseif probe == Probe.PARSING
            (@binding Core._parse) === GUEST.gate && set_parser(parsing.parser)
            remove_gate(include_callbacks())
        end
    catch problem
        problem isa InterruptException && rethrow()
    end
    return nothing
end

function remove_gate(callbacks::Vector{Any})::Nothing
    for index in length(callbacks):-1:1
        callbacks[index] === GUEST.gate && deleteat!(callbacks, index)
    end
end

stop_at_exit()::Any = in_own_world(stop)

end_rehearsal()::Nothing = ccall(:_exit, Cvoid, (Cint,), 0)

"""
Records the rest of this process. `jlat` calls it from a file that Julia loads before the script.

`orders` holds names and values in turn. Any other container would have to be compiled for them.
"""
function record_process(path::String, origin::Float64, orders::SimpleVector)::Nothing
    settings = Settings()
    settings.origin = origin
    for index in 1:2:length(orders)
        name, value = orders[index]::Symbol, orders[index + 1]
        name === :program && push!(settings.parsing.expected, value::String)
        name === :without && push!(settings.without, value::Int)
        name === :hidden && push!(HIDDEN, Symbol(value::String))
        name === :all_instances && (settings.all_instances = value::Bool)
        # Exit hooks run newest first, so this one follows `stop_at_exit`.
        name === :is_rehearsal && atexit(end_rehearsal)
        name === :children && (settings.children = value::String)
        name === :overlay && add_overlay(settings.parsing, (value::SimpleVector)[1]::String, value[2]::String)
    end
    atexit(stop_at_exit)
    start(path, settings)
end
