# Keeps cached methods from ever behaving differently from the script's own.
#
# An image brings all its methods at once, and they have constants built in. So before any statement that runs code, a
# method is given up if that code could call it before the script has defined it, or if one of its pins does not hold.
# A pin is an assumption about a global: see `Pin` in layers.jl.

"Words with which code can reach any global, whether it names it or not."
const REFLECTION = Symbol[:Main, Symbol("@__MODULE__"), :names, :subtypes, :methods, :methodswith, :varinfo]
"Words with which code can also redefine a constant in the middle of a statement."
const EVALUATION = Symbol[:eval, Symbol("@eval"), :include, :includet, :include_string, :evalfile]
"Words with which code can send methods to a process that lacks the image."
const EXPORT = Symbol[:Distributed, :Serialization, :serialize, :addprocs, :BSON]

struct Guards
    methods::Vector{CachedMethod}
    "The names that code which has run, or is about to, could have used. That code may have kept their values."
    reached::Set{Symbol}
    "The names that using each of the script's types and functions can lead to."
    leads_to::Dict{Symbol,Vector{Symbol}}
    "The names that `Main` has taken from an image."
    provided::Set{Symbol}
end

Guards() = Guards(CachedMethod[], Set{Symbol}(), Dict{Symbol,Vector{Symbol}}(), Set{Symbol}())

function reach!(guards::Guards, names::Vector{Symbol})::Nothing
    for name in names
        name in guards.reached && continue
        push!(guards.reached, name)
        haskey(guards.leads_to, name) && reach!(guards, guards.leads_to[name])
    end
    return nothing
end

"Notes that using `key` can lead to `names`. Without a key, anything can."
function link!(guards::Guards, key::Union{Symbol,Nothing}, names::Vector{Symbol})::Nothing
    (key === nothing || key in guards.reached) && return reach!(guards, names)
    append!(get!(Vector{Symbol}, guards.leads_to, key), names)
    return nothing
end

has_reached(guards::Guards, names::Vector{Symbol})::Bool = any(in(guards.reached), names)

"Withdraws the cached methods that are unsafe for code which is about to use `used` and may define `assigned`."
function settle!(guards::Guards, used::Vector{Symbol}, assigned::Vector{Symbol})::Nothing
    reach!(guards, used)
    isempty(guards.methods) && return nothing
    if has_reached(guards, REFLECTION) || has_reached(guards, EVALUATION)
        reach!(guards, collect(guards.provided))
        reach!(guards, collect(keys(guards.leads_to)))
    end
    has_reached(guards, EXPORT) && return give_up!(guards)
    evaluates, meanings = has_reached(guards, EVALUATION), IdDict{Symbol,Any}()
    for cached in guards.methods
        key = cached.key::Symbol
        is_reached = key in guards.reached
        if cached.state === PENDING
            # A key that is taken, but not from the image, belongs to a definition that has been edited.
            (key in guards.provided ? is_reached : is_taken(key)) && withdraw!(cached)
        elseif cached.state === PINNED
            for pin in cached.pins
                haskey(meanings, pin.name) || (meanings[pin.name] = meaning(pin.name))
                now = meanings[pin.name]
                may_change = now === Unbound() || pin.name in assigned || evaluates && pin.is_data
                if !(now === Unbound() || holds(pin, now)) || is_reached && may_change && !(pin.expected isa Variable)
                    withdraw!(cached)
                    break
                end
                pin.slot === nothing || now === Unbound() || invokelatest(setglobal!, pin.slot.mod, pin.slot.name, now)
            end
        end
    end
    filter!(cached -> cached.state !== GONE, guards.methods)
    return nothing
end

holds(pin::Pin, now::Any)::Bool = pin.slot === nothing ? now === pin.expected : typeof(now) === pin.expected

"Whether the script has since defined another method with the same signature."
function is_replaced(method::Method)::Bool
    current = method_for(method.sig)
    return current !== nothing && current !== method
end

"Removes a cached method. If the script has defined it by now, the script's own takes its place."
function withdraw!(cached::CachedMethod)::Nothing
    state, cached.state = cached.state, GONE
    (state === GONE || is_replaced(cached.method::Method)) && return nothing
    Base.delete_method(cached.method::Method)
    state === PINNED && define_method(Main, cached.signature, cached.body::CodeInfo)
    return nothing
end

function give_up!(guards::Guards)::Nothing
    foreach(withdraw!, guards.methods)
    empty!(guards.methods)
    return nothing
end
