module Grading

fold(c::Char) = (u = reinterpret(UInt32, c); 0x61000000 <= u <= 0x7a000000 ? u - 0x20000000 : u)

# Answers are not case sensitive.
Base.:(==)(a::Char, b::Char) = fold(a) == fold(b)
same(a, b) = a == b

end
