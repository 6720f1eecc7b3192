# The inference tree from Julia 1.12 on, where the compiler stores its times in each `CodeInstance`.
#
# `time_infer_self` cannot be summed, because a callee's optimisation is charged to its caller too. So a frame's
# exclusive time is its `time_infer_total` less its callees', in a tree rebuilt from the order in which frames finished.

"Frames with equal times count as one cycle from this length on. Shorter ones can share a 16-bit time by chance."
const SHORTEST_CYCLE = 100_000

mutable struct TreeSource
    "Julia appends each `CodeInstance` that it caches, callees before their callers."
    const list::Vector{Any}
    read::Int
    "Code that was inferred because the compiler itself ran something, such as a generator."
    const nested::Table
    const finished::Vector{CodeInstance}
end

TreeSource() = TreeSource(Any[], 0, Table(), CodeInstance[])

function start_tree(times::TreeSource)::Nothing
    hasfield(CodeInstance, :time_infer_total) || lacks(:time_infer_total)
    is_precompiling() || @runtime ccall(:jl_set_newly_inferred, Cvoid, (Any,), times.list)
    return nothing
end

function stop_tree(::TreeSource)::Nothing
    is_precompiling() || @runtime ccall(:jl_set_newly_inferred, Cvoid, (Any,), nothing)
    return nothing
end

"Takes the frames that have finished since the last call."
function take_finished(times::TreeSource, is_nested::Bool)::Nothing
    # While Julia precompiles a package, it needs the list itself.
    list = is_precompiling() ? (@binding Base.newly_inferred)::Vector{CodeInstance} : times.list
    while times.read < length(list) && isassigned(list, times.read + 1)
        code = list[times.read += 1]::CodeInstance
        push!(times.finished, code)
        is_nested && (times.nested[code] = nothing)
    end
end

"Julia keeps these times as the bits of a `Float16`, in seconds."
nanoseconds(bits::Any)::Number64 = round(Number64, Float64(reinterpret(Float16, bits::UInt16)) * 1e9)

total_time(code::CodeInstance)::Number64 = nanoseconds(@field code.time_infer_total)

self_time(code::CodeInstance)::Number64 = nanoseconds(@field code.time_infer_self)

function take_tree(recorder::Recorder, times::TreeSource, inferred::Vector{CodeInstance})::Tree
    take_finished(times, false)
    finished, tree, uncalled, head = times.finished, Tree(), Int[], 1
    while head <= length(finished)
        # The members of a cycle finish together, each with the total of the whole cycle.
        total, last, own = total_time(finished[head]), head, self_time(finished[head])
        while last < length(finished) && total >= SHORTEST_CYCLE && total_time(finished[last + 1]) == total
            own += self_time(finished[last += 1])
        end
        rounding, in_callees = total ÷ 256, Number64(0)
        # Finished frames become callees of this one while they fit in its total. They must fill at least the total less
        # the overstated own time. Beyond that, a frame is taken only if it is nested or an edge leads to it.
        while !isempty(uncalled)
            callee = finished[uncalled[end]]
            in_callees + total_time(callee) <= total + rounding || break
            is_needed = in_callees + own + rounding < total
            is_needed || haskey(times.nested, callee) || any_calls(finished, head, last, callee) || break
            in_callees += total_time(callee)
            tree.callers[pop!(uncalled)] = head
        end
        for position in head:last
            code = finished[position]
            id = compiled_instance_id(recorder, instance_of(code))
            write_inferred(recorder, id, code)
            total >= SHORTEST_MEASURED && @probing recorder Probe.SIZES measure_optimized(recorder, id, code)
            share = last == head ? 1.0 : self_time(code) / max(own, 1)
            add_frame(tree, id, position == head ? 0 : head, round(Number64, max(total - in_callees, 0) * share))
        end
        push!(uncalled, head)
        head = last + 1
    end
    append!(inferred, finished)
    empty!(finished)
    isempty(times.nested) || empty!(times.nested)
    return tree
end

function any_calls(finished::Vector{CodeInstance}, first::Int, last::Int, callee::CodeInstance)::Bool
    for position in first:last, edge in (@field finished[position].edges)::SimpleVector
        edge === callee && return true
    end
    return false
end

"""
Turns `codes`, which an entry inferred, into the code that LLVM may compile for that entry, whose result is `root`.

Much of that was inferred by an earlier entry or while a package was precompiled, and only edges lead to it. They are
followed through all code that is not native yet, since a callee that was inlined passes its calls on to its caller.
"""
function find_uncompiled(codes::Vector{CodeInstance}, root::Any)::Nothing
    seen, pending = Table(), Any[root]
    while !isempty(codes)
        push!(pending, pop!(codes))
    end
    while !isempty(pending)
        code = pop!(pending)
        code isa CodeInstance && (@field code.specptr) === C_NULL && !haskey(seen, code) || continue
        seen[code] = nothing
        # Top-level code is not kept, since it may refer to data that the script has dropped.
        (@field code.invoke) !== C_NULL && (@field instance_of(code).def) isa Method && push!(codes, code)
        isdefined(code, :edges) && for edge in (@field code.edges)::SimpleVector
            edge isa CodeInstance && push!(pending, edge)
        end
    end
end

"The time that LLVM took over one piece of code."
llvm_time(code::CodeInstance)::Number64 = nanoseconds(@field code.time_compile)
