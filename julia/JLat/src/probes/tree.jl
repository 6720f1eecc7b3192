# Holds and writes an inference tree whose frames have durations but no start times, as the compiler reports them.

"The code of an instance is measured only if inferring it took at least this long, its callees included."
const SHORTEST_MEASURED = 1_000_000

"Each vector has an element for each frame. A root's caller is 0."
struct Tree
    instances::Vector{Number64}
    callers::Vector{Int}
    exclusive::Vector{Number64}
end

Tree() = Tree(Number64[], Int[], Number64[])

function add_frame(tree::Tree, instance::Number64, caller::Int, exclusive::Number64)::Int
    push!(tree.instances, instance)
    push!(tree.callers, caller)
    return length(push!(tree.exclusive, exclusive))
end

"Writes the tree into the span that is open on this task, and returns the time that it holds."
function write_tree(recorder::Recorder, tree::Tree)::Number64
    count = length(tree.instances)
    count == 0 && return 0
    # Index 1 stands for the caller of the roots.
    first_callee, next_sibling = zeros(Int, count + 1), zeros(Int, count)
    for frame in count:-1:1
        next_sibling[frame] = first_callee[tree.callers[frame] + 1]
        first_callee[tree.callers[frame] + 1] = frame
    end
    steps, pending = Step[], NTuple{2,Int}[(first_callee[1], 0)]
    while !isempty(pending)
        frame, depth = pop!(pending)
        frame == 0 && continue
        push!(steps, Step(Activity.INFER, tree.instances[frame], depth, tree.exclusive[frame]))
        push!(push!(pending, (next_sibling[frame], depth)), (first_callee[frame + 1], depth + 1))
    end
    write_work(recorder, place(recorder), steps)
    return sum(tree.exclusive)
end
