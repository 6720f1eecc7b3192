feature(tree::Int, node::Int) = 1 + (5tree + 3node) % 12
cutoff(tree::Int, node::Int) = ((17tree + 29node) % 100) / 100
leaf(tree::Int, node::Int) = ((13tree + 7node) % 41 - 20) / 100

const TREES = 70
const FIRST_LEAF = 32

function score(x::Vector{Float64})
    total = 0.0
    for tree in 1:TREES
        node = 1
        while node < FIRST_LEAF
            node = x[feature(tree, node)] < cutoff(tree, node) ? 2node : 2node + 1
        end
        total += leaf(tree, node)
    end
    return total
end

applicant(id::Int) = [((id * k * 7) % 100) / 100 for k in 1:12]

for id in 1:4
    println("applicant ", id, ": ", round(score(applicant(id)); digits = 3))
end
