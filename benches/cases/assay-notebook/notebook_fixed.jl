module Notebook

blank() = Dict{Symbol,Real}(:control => 1.0)

function record(page::Dict{Symbol,Real}, name::String, value::Real)
    page[Symbol(name)] = value
    return page
end

function total(page::Dict{Symbol,Real})
    amount = 0.0
    for value in values(page)
        amount += value
    end
    return amount
end

end
