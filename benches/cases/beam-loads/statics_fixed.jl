struct Beam
    name::String
    load::Function
end

load_at(beam::Beam, x::Float64) = beam.load(x)::Float64

function analyse(beam::Beam, cells::Int)
    xs = collect(range(0.0, 1.0; length = cells))
    forces = map(x -> load_at(beam, x) / cells, xs)
    right = sum(x -> x * load_at(beam, x), xs) / cells
    left = sum(forces) - right
    moments = [left * x - sum(s -> s < x ? (x - s) * load_at(beam, s) : 0.0, xs) / cells for x in xs]
    heavy = filter(x -> load_at(beam, x) > left + right, xs)
    worst = argmax(x -> load_at(beam, x), xs)
    return string(beam.name, ": moment ", round(maximum(moments); digits = 4), ", peak at ",
                  round(worst; digits = 2), ", ", length(heavy), " heavy cells")
end
