function answer_sheet(member::Int, questions::Int)
    return [1 + (member * q + q ÷ 3) % 5 for q in 1:questions]
end

function agreement(sheets::Vector{Vector{Int}})
    close = 0
    for q in eachindex(sheets[1])
        answers = [sheet[q] for sheet in sheets]
        close += maximum(answers) - minimum(answers) <= 2
    end
    return close / length(sheets[1])
end

function main(largest::Int)
    sheets = [answer_sheet(1, 40)]
    for member in 2:largest
        push!(sheets, answer_sheet(member, 40))
        println(member, " members agree on ", round(100agreement(sheets); digits = 1), "%")
    end
end

main(13)
