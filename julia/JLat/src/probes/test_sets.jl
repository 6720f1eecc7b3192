# Records `@testset` blocks, from the start and end times that the Test library keeps itself.

is_test_set(object::Any)::Bool = nameof(typeof(object)) === :DefaultTestSet && nameof(parentmodule(typeof(object))) === :Test

"Notes the outermost test set that this task is in, and writes those that have ended, or with `all` every one."
function write_test_sets(recorder::Recorder, unwritten::Vector{Any}, all::Bool)::Nothing
    storage = @field current_task().storage
    running = storage isa IdDict{Any,Any} ? get(storage, :__BASETESTNEXT__, nothing) : nothing
    sets = running isa Vector ? elements_of(running) : Core.svec()
    outermost = length(sets) > 0 ? sets[1] : nothing
    if is_test_set(outermost) && (isempty(unwritten) || unwritten[end] !== outermost) && time_of(recorder, @field outermost.time_end) == NONE
        push!(unwritten, outermost)
    end
    while !isempty(unwritten) && (all || time_of(recorder, @field unwritten[1].time_end) != NONE)
        write_test_set(recorder, popfirst!(unwritten), 0)
    end
end

time_of(recorder::Recorder, seconds::Any)::Number64 = seconds isa Float64 && seconds > 0 ? max(from_unix_time(recorder, seconds), 0) : NONE

function write_test_set(recorder::Recorder, set::Any, depth::Int)::Nothing
    start, stop = time_of(recorder, @field set.time_start), time_of(recorder, @field set.time_end)
    @record recorder.writer Tag.TEST_SET (@field set.description)::String depth start (stop == NONE ? now(recorder) : stop)
    for result in (@field set.results)::Vector{Any}
        is_test_set(result) && write_test_set(recorder, result, depth + 1)
    end
end
