using Test

struct Stack{T}
    items::Vector{T}
end
Base.push!(s::Stack, item) = (push!(s.items, item); s)
Base.pop!(s::Stack) = pop!(s.items)
Base.isempty(s::Stack) = isempty(s.items)

function balanced(text::String)
    open = Stack(Char[])
    for c in text
        c in "([" && push!(open, c)
        c in ")]" && (isempty(open) || pop!(open) != (c == ')' ? '(' : '[')) && return false
    end
    return isempty(open)
end

Test.TESTSET_PRINT_ENABLE[] = false

@testset "stack" begin
    @test pop!(push!(Stack(Int[]), 3)) == 3
    @test isempty(Stack(String[]))
    @test_throws ArgumentError pop!(Stack(Int[]))
end

@testset "brackets in $text" for text in ("", "()", "([])[]")
    @test balanced(text)
    @test !balanced(text * "(")
end
println("all checks passed")
