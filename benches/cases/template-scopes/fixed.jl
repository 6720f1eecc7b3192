include("scopes_fixed.jl")
using .Scopes

function expand(sections::Int)
    scope = enter(Root(), "title", 1)
    checksum = 0
    for level in 1:sections
        scope = enter(scope, "section$level", level * level)
        checksum += lookup(scope, "title") + lookup(scope, "section$(cld(level, 2))")
    end
    println("depth ", depth(scope), ", checksum ", checksum)
end

expand(76)
