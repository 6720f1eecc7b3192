include("wire.jl")

const STATUS_FRAME = (
    1, 1.5, Int16(2), 4, "s4", 5.5, true, 7.5, 8.5, Int16(9), true, Int16(11), true, true, 15, 16, 16.5,
    Int16(17), 19, "s19", 20.5, true, 22.5, 23.5, Int16(24), true, Int16(26), true, true, 30, 31, 31.5,
    Int16(32), 34, "s34", 35.5, true, 37.5, 38.5, Int16(39), true, Int16(41), true, true, 45, 46, 46.5,
    Int16(47), 49, "s49", 50.5, true, 52.5, 53.5, Int16(54), true,
)

starts = Wire.offsets(STATUS_FRAME, 0)
println(length(starts), " fields, the tenth at byte ", starts[10], ", the last at byte ", starts[end])
