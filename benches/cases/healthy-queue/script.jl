using Logging

function collatz_steps(n::Int)
    steps = 0
    while n != 1
        n = iseven(n) ? n ÷ 2 : 3n + 1
        steps += 1
    end
    return steps
end

function process(count::Int, workers::Int)
    jobs = Channel{Int}(count)
    foreach(n -> put!(jobs, n), 1:count)
    close(jobs)
    results = zeros(Int, count)
    @sync for _ in 1:workers
        Threads.@spawn for n in jobs
            results[n] = collatz_steps(n)
        end
    end
    return results
end

log = IOBuffer()
with_logger(SimpleLogger(log)) do
    steps, start = findmax(process(500, 3))
    @info "finished" steps start
    println(start, " takes ", steps, " steps")
end
println("logged: ", occursin("finished", String(take!(log))))
