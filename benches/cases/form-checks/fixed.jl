abstract type Check end
struct MinLength <: Check
    letters::Int
end
struct Forbids <: Check
    text::String
end
struct Needs <: Check
    letter::Char
end

fails(c::MinLength, entry::String) = length(entry) < c.letters
fails(c::Forbids, entry::String) = occursin(c.text, entry)
fails(c::Needs, entry::String) = !(c.letter in entry)

function violations(entry::String, checks::Vector{Check})
    return count(check -> fails(check, entry), checks)
end

function policy(size::Int)
    checks = Check[]
    for k in 1:size
        push!(checks, k % 3 == 0 ? MinLength(k ÷ 3) : k % 3 == 1 ? Forbids(string(k)) : Needs('a' + k % 26))
    end
    return checks
end

function audit(entries::Vector{String}, checks::Vector{Check})
    for entry in entries
        println(entry, ": ", violations(entry, checks), " problems")
    end
end

audit(["harbour lane 14", "quick brown fox", "unit 7"], policy(76))
