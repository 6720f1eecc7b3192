include("grading.jl")

function tally(sheets, key)
    for (student, answers) in sheets
        score = count(k -> Grading.same(answers[k], key[k]), eachindex(key))
        println(rpad(student, 8), score, "/", length(key), " ", repr(answers))
    end
end

sheets = [split(strip(row), r"\s+") for row in split("Ada abcdA\nGrace ABDDa\nLinus bbcaa", '\n')]
tally(sheets, "ABCDA")
