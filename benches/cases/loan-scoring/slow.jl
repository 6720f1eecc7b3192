feature(tree::Int, node::Int) = 1 + (5tree + 3node) % 12
cutoff(tree::Int, node::Int) = ((17tree + 29node) % 100) / 100
leaf(tree::Int, node::Int) = ((13tree + 7node) % 41 - 20) / 100

const TREES = 70
const FIRST_LEAF = 32

function print_node(io::IO, tree::Int, node::Int)
    node >= FIRST_LEAF && return println(io, "total += ", leaf(tree, node))
    println(io, "if x[", feature(tree, node), "] < ", cutoff(tree, node))
    print_node(io, tree, 2node)
    println(io, "else")
    print_node(io, tree, 2node + 1)
    println(io, "end")
end

function export_model()
    io = IOBuffer()
    println(io, "function score(x::Vector{Float64})\ntotal = 0.0")
    for tree in 1:TREES
        print_node(io, tree, 1)
    end
    println(io, "return total\nend")
    return String(take!(io))
end

include_string(Main, export_model())

applicant(id::Int) = [((id * k * 7) % 100) / 100 for k in 1:12]

for id in 1:4
    println("applicant ", id, ": ", round(score(applicant(id)); digits = 3))
end
