fine(days::Int) = days <= 21 ? 0.0 : 0.15 * (days - 21)

function letter(member::Member)
    late = filter(days -> fine(days) > 0, member.loans)
    isempty(late) && return "Dear $(member.name), nothing is overdue."
    items = map(days -> "$(days - 21) days late, $(round(fine(days); digits = 2))", late)
    owed = round(sum(fine, late); digits = 2)
    return "Dear $(member.name), you owe $owed for:\n" * join(items, '\n')
end
