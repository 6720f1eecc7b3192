# Records Distributed's workers too. Everything travels through Distributed itself, so they need no shared disk.

const DISTRIBUTED = Base.PkgId(Base.UUID("8ba89e20-285c-5b6f-9357-94700520ee1b"), "Distributed")
"The global of `Main` under which a worker keeps this package."
const WORKERS_NAME = Symbol("#JLat")

"Evaluates `code` on each of these workers at once. A worker that dies or fails gives its exception."
function on_workers(workers::Vector{Int}, code::Expr)::Vector{Any}
    ask(worker::Int)::Any =
        try
            invokelatest(constant_of(Base.root_module(DISTRIBUTED), :remotecall_fetch), Core.eval, worker, Main, code)
        catch problem
            problem isa InterruptException ? rethrow() : problem
        end
    return Any[fetch(task) for task in Task[@async ask(worker) for worker in workers]]
end

"Code that binds `WORKERS_NAME` to this package on a worker, from its own copy or else from source that is sent along."
function loading_code()::Expr
    files = Pair{String,String}[]
    for (folder, _, names) in walkdir(dirname(@__DIR__)), name in names
        push!(files, relpath(joinpath(folder, name), dirname(@__DIR__)) => read(joinpath(folder, name), String))
    end
    package = Base.PkgId(JLat)
    return quote
        if !isdefined(Main, $(QuoteNode(WORKERS_NAME)))
            global $WORKERS_NAME = if Base.root_module_exists($package) || Base.locate_package($package) !== nothing
                Base.require($package)
            else
                let folder = mktempdir()
                    for (name, text) in $files
                        mkpath(dirname(joinpath(folder, name)))
                        write(joinpath(folder, name), text)
                    end
                    Base.include(Module(), joinpath(folder, "JLat.jl"))
                end
            end
        end
        nothing
    end
end

"Starts a recording on each worker, and returns those on which it runs."
function start_workers()::Vector{Int}
    Base.root_module_exists(DISTRIBUTED) || return Int[]
    distributed = Base.root_module(DISTRIBUTED)
    invokelatest(constant_of(distributed, :myid)) == 1 || return Int[]
    workers = filter(!=(1), invokelatest(constant_of(distributed, :workers))::Vector{Int})
    isempty(workers) && return workers
    # The first recording is only a warm-up, so that the workers' clocks start together with this one's.
    for code in (loading_code(), :($WORKERS_NAME.begin_part()), :($WORKERS_NAME.end_part()), :($WORKERS_NAME.begin_part()))
        workers = answering(workers, on_workers(workers, code))
    end
    return workers
end

function answering(workers::Vector{Int}, answers::Vector{Any})::Vector{Int}
    for (worker, answer) in zip(workers, answers)
        answer isa Exception && println(stderr, "jlat: worker ", worker, " is not in the profile: ", first_line(answer))
    end
    return Int[worker for (worker, answer) in zip(workers, answers) if !(answer isa Exception)]
end

"Stops the workers' recordings, and writes each into `folder`."
function gather_workers(workers::Vector{Int}, folder::String)::Vector{String}
    isempty(workers) && return String[]
    answers, parts = on_workers(workers, :($WORKERS_NAME.end_part())), String[]
    answering(workers, answers)
    for (worker, answer) in zip(workers, answers)
        answer isa Vector{UInt8} && write(push!(parts, joinpath(folder, string("worker-", worker)))[end], answer)
    end
    return parts
end

const PART = Ref("")

function begin_part()::Nothing
    GUEST.is_recording && error("it is being recorded already")
    PART[] = tempname()
    open(PART[], "w") do sink::IOStream
        writer = Writer(sink)
        @record writer Tag.PROCESS 0 WORKER_PROCESS
        write_chunk(writer)
    end
    settings = Settings()
    push!(settings.without, Probe.LISTING)
    in_own_world(start, PART[], settings)
    return nothing
end

function end_part()::Vector{UInt8}
    in_own_world(stop)
    bytes = read(PART[])
    rm(PART[])
    return bytes
end
