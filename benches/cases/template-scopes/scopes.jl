module Scopes

export Root, enter, lookup, depth

abstract type Environment end
struct Root <: Environment end

struct Scope{P<:Environment} <: Environment
    parent::P
    names::Dict{String,Int}
end

enter(parent::Environment, name::String, value::Int) = Scope(parent, Dict(name => value))

lookup(::Root, name::String) = throw(KeyError(name))
lookup(scope::Scope, name::String) = haskey(scope.names, name) ? scope.names[name] : lookup(scope.parent, name)

depth(::Root) = 0
depth(scope::Scope) = 1 + depth(scope.parent)

end
