module Measures

abstract type Measure end

macro measures(table::Expr)
    units = [(row.args[1], row.args[2]) for row in table.args if row isa Expr]
    code = Expr(:block)
    for (name, _) in units
        push!(code.args, :(struct $name <: Measure; amount::Float64; end))
    end
    for (name, size) in units
        push!(code.args, :(millilitres(::Type{$name}) = $size))
    end
    return esc(code)
end

express(::Type{T}, x::Measure) where {T<:Measure} = T(x.amount * millilitres(typeof(x)) / millilitres(T))
combine(x::T, y::Measure) where {T<:Measure} = T(x.amount + express(T, y).amount)
remainder(x::T, y::Measure) where {T<:Measure} = T(x.amount - express(T, y).amount)
servings(x::T, y::Measure) where {T<:Measure} = floor(Int, x.amount / express(T, y).amount)
fits(x::T, y::Measure) where {T<:Measure} = x.amount <= express(T, y).amount

@measures begin
    Drop = 0.05
    Smidgen = 0.15
    Pinch = 0.31
    Dash = 0.62
    Millilitre = 1.0
    Dram = 3.7
    Teaspoon = 4.93
    Centilitre = 10.0
    Dessertspoon = 9.86
    Tablespoon = 14.79
    Ounce = 29.57
    Jigger = 44.36
    Wineglass = 59.15
    Decilitre = 100.0
    Gill = 118.29
    Teacup = 177.44
    Cup = 236.59
    Mug = 350.0
    Pint = 473.18
    Bottle = 750.0
    Quart = 946.35
    Litre = 1000.0
    Magnum = 1500.0
    Pottle = 1892.7
    Gallon = 3785.41
    Peck = 8809.77
    Bushel = 35239.07
    Firkin = 40914.8
    Kilderkin = 81829.6
    Barrel = 163659.2
    Hogshead = 245488.9
    Puncheon = 327318.5
    Butt = 490977.7
    Tun = 981955.4
end

end
