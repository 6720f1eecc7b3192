using Markdown

struct Motion
    title::String
    ayes::Int
    noes::Int
end

outcome(m::Motion) = m.ayes > m.noes ? "**carried**" : "*lost*"

function minutes(heading::String, motions::Vector{Motion})
    io = IOBuffer()
    println(io, "# ", heading, "\n\nSee the [agenda](agenda.html) and `rule 4`.\n")
    for m in motions
        println(io, "- ", m.title, ": ", outcome(m), ", ", m.ayes, " to ", m.noes)
    end
    return Markdown.parse(String(take!(io)))
end

print(Markdown.html(minutes("Spring meeting", [Motion("Mend the roof", 12, 3), Motion("Raise the fees", 6, 9)])))
