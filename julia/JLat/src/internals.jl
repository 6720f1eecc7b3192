# Every use of something that Julia does not promise goes through one of these macros. Where a Julia lacks it, the
# use throws, and only the probe that needed it drops out.

"The name of each internal that is used, so that tests can hide them one at a time."
const INTERNALS = Symbol[]
const HIDDEN = Symbol[]

"A probe cannot run. The reason is shown to the user."
struct Unavailable <: Exception
    reason::String
end

@noinline lacks(name::Symbol)::Union{} = throw(Unavailable(string("this Julia lacks `", String(name), "`")))

@noinline is_hidden(name::Symbol)::Bool = !isempty(HIDDEN) && name in HIDDEN

function register(name::Symbol)::QuoteNode
    name in INTERNALS || push!(INTERNALS, name)
    return QuoteNode(name)
end

"`@field object.name` reads a field of one of Julia's own objects."
macro field(access::Expr)
    name = register(access.args[2].value)
    return Expr(:call, :field, esc(access.args[1]), name)
end

@noinline field(object::Any, name::Symbol)::Any =
    !is_hidden(name) && isdefined(object, name) ? getfield(object, name) : lacks(name)

"`@binding Module.name` reads a global that is not public."
macro binding(access::Expr)
    name = register(access.args[2].value)
    return Expr(:call, :binding, esc(access.args[1]), name)
end

# If the compiler knew the value, Julia 1.9 and 1.10 would read through it while this package is precompiled.
Base.@constprop :none @noinline binding(home::Module, name::Symbol)::Any =
    !is_hidden(name) && isdefined(home, name) ? getglobal(home, name) : lacks(name)

"`@runtime ccall(:name, ...)` or `@runtime cglobal(:name, ...)` uses a symbol of Julia's runtime."
macro runtime(call::Expr)
    name = register(call.args[2].value)
    return :(is_hidden($name) ? lacks($name) : $(esc(call)))
end

const invokelatest = isdefined(Core, :_call_latest) ? Core._call_latest : Base.invokelatest
const invoke_in_world = isdefined(Core, :_call_in_world) ? Core._call_in_world : Base.invoke_in_world

"From Julia 1.12 on, the globals of later modules do not exist in the world that the recorder runs in."
macro latest(call::Expr)
    return esc(VERSION >= v"1.12" ? Expr(:call, :invokelatest, call.args...) : call)
end

function constant_of(home::Module, name::Symbol)::Any
    is_constant = (@latest isdefined(home, name))::Bool && (@latest isconst(home, name))::Bool
    return is_constant ? (@latest getglobal(home, name)) : nothing
end

is_exported(home::Module, name::Symbol)::Bool = (@latest Base.isexported(home, name))::Bool

function exported_names(home::Module)::Vector{Symbol}
    exported = Symbol[]
    for name in (@latest names(home))::Vector{Symbol}
        is_exported(home, name) && push!(exported, name)
    end
    return exported
end

"Reads a vector of any element type. Indexing it would have to be compiled for that type."
elements_of(vector::Any)::SimpleVector = Core.svec(vector...)

address_of(object::Any)::Ptr{Cvoid} = ccall(:jl_value_ptr, Ptr{Cvoid}, (Any,), object)

struct LibraryInfo
    path::Cstring
    base::Ptr{Cvoid}
    symbol::Cstring
    start::Ptr{Cvoid}
end

"The library or image that holds an address. Its `base` is null if there is none, and on Windows."
function library_at(address::Ptr{Cvoid})::LibraryInfo
    info = Ref(LibraryInfo(C_NULL, C_NULL, C_NULL, C_NULL))
    @static Sys.iswindows() || ccall(:dladdr, Cint, (Ptr{Cvoid}, Ref{LibraryInfo}), address, info)
    return info[]
end

"Whether an object came from the system image or from a package's."
function is_in_image(object::Any)::Bool
    @static if VERSION >= v"1.12"
        return (@runtime ccall(:jl_object_in_image, UInt8, (Any,), object)) != 0
    else
        return library_at(address_of(object)).base != C_NULL
    end
end

is_precompiling()::Bool = ccall(:jl_generating_output, Cint, ()) != 0
