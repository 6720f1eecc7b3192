# What an image holds besides compiled code, and how a cache lists its images, which are called layers.

"A global that cached code takes for granted."
struct Pin
    name::Symbol
    "What the name must mean, or with a `slot`, the type of the constant that it must be."
    expected::Any
    "A typed global of the image, through which the code reads a constant that is made anew on each run."
    slot::Union{GlobalRef,Nothing}
    "Whether it is one of the script's constants, and not a type, a function or an import."
    is_data::Bool
end

@enum MethodState PENDING PINNED GONE

"""
One method of the script.

It is `PENDING` from when its image is loaded until the script defines it, and `PINNED` for as long as its pins hold.
Once it is `GONE`, the script's own method takes its place, and Julia discards the code that depended on it.
"""
mutable struct CachedMethod
    "The position of its definition in the lowered statement."
    position::Int
    signature::SimpleVector
    "The script's type or function without which it cannot be called."
    key::Union{Symbol,Nothing}
    "The globals in its body."
    mentions::Vector{Symbol}
    pins::Vector{Pin}
    method::Union{Method,Nothing}
    state::MethodState
    "The body as this run lowered it."
    body::Union{CodeInfo,Nothing}
end

"What an image holds for one top-level statement."
struct Unit
    origin::LineNumberNode
    digest::UInt
    "A definition is replaced whole. Any other statement runs, with its closures taken from the image."
    is_definition::Bool
    "The type or function for each of the statement's `provided_names`, or `nothing` where it only adds a method."
    provided::List
    "The globals in its signatures and field types."
    needs::Vector{Pin}
    methods::Vector{CachedMethod}
end

"A counter of a package that `@generated` functions advanced during the build, as ForwardDiff does to order its tags."
struct Counter
    cell::Any
    before::Any
    after::Any
end

struct Contents
    units::Vector{Unit}
    types::Vector{Core.TypeName}
    counters::Vector{Counter}
    "Native code for instances that other images have only inferred."
    replacements::Vector{CodeInstance}
end

"An image. `builds` are the ids of the modules that it depends on, each with the build that it was made for."
struct Layer
    id::PkgId
    name::String
    builds::Vector{Pair{PkgId,String}}
end

stored(layer::Layer)::List =
    Any[stored(layer.id), layer.name, Any[Any[stored(id), build] for (id, build) in layer.builds]]

function Layer(list::List)
    builds = Pair{PkgId,String}[package_id((it::List)[1]::String) => (it::List)[2]::String for it in list[3]::List]
    return Layer(package_id(list[1]::String), list[2]::String, builds)
end

build_name(id::UInt128)::String = string(id; base = 16)

"Loads a layer, whose dependencies must be loaded."
function open_layer(folder::String, layer::Layer)::Module
    image = load_image(layer.id, joinpath(folder, "images", layer.name))
    contents = contents_of(image)
    for type in contents.types
        set_home!(type, Main)
    end
    for code in contents.replacements
        put_in_use(code)
    end
    for counter in contents.counters
        # The numbers that the image has used must not be given out again.
        getfield(counter.cell, 1) === counter.before && setfield!(counter.cell, 1, counter.after)
    end
    return image
end

contents_of(image::Module)::Contents = read_global(image, Symbol("#contents"))

"The type that the script declared to make `value`, which is a type or a function."
type_name(value::Any)::Core.TypeName = (Base.unwrap_unionall(value isa Type ? value : typeof(value))::DataType).name

"The name that a type or function had when its image was built."
cached_name(value::Any)::Symbol = value isa Type ? type_name(value).name : Symbol(String(type_name(value).name)[2:end])

"Gives a type or function its name, as its definition would have."
function provide(into::Module, name::Symbol, value::Any)::Nothing
    value isa Type || bind_constant(into, Symbol('#', name), typeof(value))
    return bind_constant(into, name, value)
end
