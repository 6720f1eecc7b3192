# Runs the script with a cache: loads each layer once the script has loaded its packages, and takes definitions from it.

mutable struct Runner <: Follower
    folder::String
    "The layers that are not loaded yet, in order."
    waiting::Vector{Layer}
    "The checksum of each file when it was cached."
    checksums::Dict{String,Int}
    packages_seen::Int
    units::Dict{LineNumberNode,Vector{Unit}}
    guards::Guards
    has_warned::Bool
end

"Uses the cache in `folder` for the script that Julia is about to run."
function start(folder::String)::Nothing
    layers, files = load(joinpath(folder, "index"))
    waiting = Layer[Layer(layer::List) for layer in layers::List]
    checksums = Dict{String,Int}((file::List)[1]::String => (file::List)[2]::Int for file in files::List)
    return follow(Runner(folder, waiting, checksums, 0, Dict{LineNumberNode,Vector{Unit}}(), Guards(), false))
end

function warn_once(runner::Runner, problem::String)::Nothing
    runner.has_warned || Core.print(Core.stderr, "jlat: " * problem * "; run `jlat cache` again\n")
    runner.has_warned = true
    return nothing
end

function file_read(runner::Runner, path::String, text::String)::Nothing
    checksum = Int(Base._crc32c(text))
    get(runner.checksums, path, checksum) == checksum && return nothing
    return warn_once(runner, escape_string(basename(path)) * " has changed, so only a part of its cache is used")
end

file_passed_over(runner::Runner)::Nothing = settle!(runner.guards, Symbol[:include], Symbol[])

function script_ended(runner::Runner)::Nothing
    load_layers!(runner)
    isempty(runner.waiting) ||
        warn_once(runner, "the script loaded other packages than when it was cached, so the cache was not used in full")
    # Julia goes on to call `main`, or in an interactive session, anything.
    return settle!(runner.guards, Symbol[isinteractive() ? :eval : :main], Symbol[])
end

"Loads each waiting layer whose packages the script has loaded, if those are the builds that it was made for."
function load_layers!(runner::Runner)::Nothing
    runner.packages_seen == length(Base.loaded_modules_order) && return nothing
    while !isempty(runner.waiting)
        layer, is_ready = first(runner.waiting), true
        for (id, build) in layer.builds
            builds = loaded_builds(id)
            is_ready &= !isempty(builds)
            isempty(builds) || build in builds ||
                return discard_layers!(runner,
                                       id.name * " has changed since the script was cached, so the cache is not used")
        end
        is_ready || break
        contents = try
            contents_of(open_layer(runner.folder, popfirst!(runner.waiting)))
        catch
            return discard_layers!(runner, "the cache is damaged, so it is not used")
        end
        for unit in contents.units
            push!(get!(Vector{Unit}, runner.units, unit.origin), unit)
            append!(runner.guards.methods, filter(cached -> cached.state === PENDING, unit.methods))
        end
    end
    runner.packages_seen = length(Base.loaded_modules_order)
    return nothing
end

"Julia 1.12 may load a standard library for its own use, without listing it in `loaded_modules`."
function loaded_builds(id::PkgId)::Vector{String}
    builds, name = String[], Symbol(id.name)
    for package in Base.loaded_modules_order
        nameof(package) === name && PkgId(package) == id && push!(builds, build_name(Base.module_build_id(package)))
    end
    return builds
end

function discard_layers!(runner::Runner, problem::String)::Nothing
    empty!(runner.waiting)
    return warn_once(runner, problem)
end

function before_statement(runner::Runner, statement::Statement)::Nothing
    try
        load_layers!(runner)
        prepare_statement!(runner, statement)
    catch problem
        # The statement is still as it was parsed, so the script can go on without the cache's definitions.
        empty!(runner.units)
        give_up!(runner.guards)
        discard_layers!(runner,
                        "the cache failed with " * String(nameof(typeof(problem))) * ", so it is no longer used")
    end
    return nothing
end

function prepare_statement!(runner::Runner, statement::Statement)::Nothing
    code, guards = statement.list[statement.position], runner.guards
    code isa Expr || return nothing
    is_import(code) && return reach!(guards, filter(in(EXPORT), words(code)))
    is_include(code) && return settle!(guards, words(code.args[2]), Symbol[])
    haskey(runner.units, statement.origin) && !has_reached(guards, EXPORT) && code.head !== :module ||
        return leave_to_julia(guards, code)

    definition = documented(code)
    if definition !== nothing
        docstring = Expr(:macrocall, code.args[1:3]..., copy(definition), false)
        parts = push!(with_turns(Any[definition], statement.place, statement.origin), docstring)
        # What a docstring interpolates runs once the definition has been made.
        code.args[3] isa String || insert!(parts, 3, call(leave_docstring, code.args[3]))
        statement.list[statement.position] = toplevel(parts)
        return nothing
    end
    # A macro may run the script's code.
    any(is_scripts_macro, words(code)) && return leave_to_julia(guards, code)
    lowered = try
        lower(copy(code), statement.place)
    catch
        # Julia will meet the same error, and report it as usual.
        return leave_to_julia(guards, code)
    end
    if isexpr(lowered, :toplevel)
        statement.list[statement.position] =
            toplevel(with_turns((lowered::Expr).args, statement.place, statement.origin))
    elseif is_thunk(lowered)
        unit = matching_unit!(runner.units[statement.origin], code_of(lowered))
        unit === nothing || adopt!(guards, unit, code_of(lowered), words(code))
        is_done = unit !== nothing && unit.is_definition
        statement.list[statement.position] = is_done ? nothing : lowered
        is_done || leave_to_julia(guards, code)
    else
        leave_to_julia(guards, code)
    end
    return nothing
end

function is_scripts_macro(name::Symbol)::Bool
    startswith(String(name), '@') || return false
    value = meaning(name)
    return value isa Function && Base.moduleroot(typeof(value).name.module) === Main
end

leave_docstring(text::Any)::Nothing = settle!((FOLLOWING.follower::Runner).guards, words(text), Symbol[])

function leave_to_julia(guards::Guards, code::Expr)::Nothing
    definition = documented(code) !== nothing && code.args[3] isa String ? code.args[4] : code
    name, used = quietly_defined(definition), words(code)
    name !== nothing && !any(is_scripts_macro, used) && return link!(guards, name, used)
    return settle!(guards, used, assigned!(Symbol[], code))
end

"Takes from `units` the one that defines exactly what evaluating `code` now would."
function matching_unit!(units::Vector{Unit}, code::CodeInfo)::Union{Unit,Nothing}
    fingerprint = digest(code).value
    position = findfirst(unit -> unit.digest == fingerprint, units)
    position === nothing && return nothing
    unit = popat!(units, position)
    all(pin -> holds(pin, meaning(pin.name)), unit.needs) || return nothing
    for (name, value) in zip(provided_names(code, unit.is_definition), unit.provided)
        value === nothing || !is_taken(name) && !(meaning(name) isa Type) || return nothing
    end
    return unit
end

"Makes a unit's definitions those of `Main`, and takes them out of `code`."
function adopt!(guards::Guards, unit::Unit, code::CodeInfo, used::Vector{Symbol})::Nothing
    needed, special =
        Symbol[pin.name for pin in unit.needs], filter(it -> it in REFLECTION || it in EVALUATION || it in EXPORT, used)
    for (name, value) in zip(provided_names(code, unit.is_definition), unit.provided)
        value === nothing && continue
        provide(Main, name, value)
        key = cached_name(value)
        push!(guards.provided, key)
        link!(guards, key, needed)
        unit.is_definition || reach!(guards, Symbol[key])
    end
    for cached in unit.methods
        body = cached.body = (code.code[cached.position]::Expr).args[3]::CodeInfo
        link!(guards, cached.key, append!(copy(special), cached.mentions))
        if cached.state === PENDING && !is_replaced(cached.method::Method)
            cached.state = PINNED
            # Defining a method declares the globals that it assigns.
            for statement in body.code
                is_global_declaration(statement) && Core.eval(Main, thunk(statement::Expr))
            end
        else
            cached.state = GONE
            define_method(Main, cached.signature, body)
        end
    end
    for (position, statement) in enumerate(code.code)
        # Julia interprets a statement with definitions, and counts `:copyast` as one, so this keeps it interpreted.
        (is_closure_type(statement) || is_closure_method(statement)) &&
            (code.code[position] = Expr(:copyast, QuoteNode(nothing)))
    end
    return nothing
end
