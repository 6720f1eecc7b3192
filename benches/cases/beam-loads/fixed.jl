include("statics_fixed.jl")

const BEAMS = Beam[
    Beam("span 1", x -> 1.0 + 0.0x),
    Beam("span 2", x -> 2.0x),
    Beam("span 3", x -> 3.0 - x),
    Beam("span 4", x -> x * x),
    Beam("span 5", x -> 1.0 + x^3),
    Beam("span 6", x -> 4.0x * (1 - x)),
    Beam("span 7", x -> abs(x - 0.5)),
    Beam("span 8", x -> sqrt(x + 1)),
    Beam("span 9", x -> 1 / (1 + x)),
    Beam("span 10", x -> min(x, 0.4)),
    Beam("span 11", x -> max(x, 0.7)),
    Beam("span 12", x -> x < 0.5 ? 1.0 : 2.0),
    Beam("span 13", x -> (1 - x)^2),
    Beam("span 14", x -> 0.5 + 0.1x),
    Beam("span 15", x -> x / (2 + x)),
    Beam("span 16", x -> 2.0 - x * x),
]

for beam in BEAMS
    println(analyse(beam, 200))
end
