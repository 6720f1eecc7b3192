# Builds a cache's images from its recordings. Each is an ordinary package, precompiled in a process of its own.

"Fewer instances than this are inferred in less time than an image for them takes to load."
const FEWEST_INFERRED = 20
const OTHER_STREAMS = Any[Base.TTY, IOStream]

"The recordings of a cache, newest first. The newest has the script's text, and the others only add instances."
function recordings(folder::String)::Vector{Recording}
    paths = filter(endswith(".recording"), readdir(joinpath(folder, "recordings"); join = true))
    return Recording[read_recording(path) for path in sort!(paths; rev = true)]
end

"The instances that `recording` has for the stage with these packages."
function instances_for(recording::Recording, packages::Vector{PkgId})::List
    position = findlast(stage -> stage_packages(stage::List) ⊆ packages, recording.stages)
    return position === nothing ? List() : stage_instances(recording.stages[position]::List)
end

"Native code for even one instance usually takes longer to make than an image takes to load."
repays_a_layer(instances::List)::Bool =
    length(instances) >= FEWEST_INFERRED || any(it -> is_native(it::List), instances)

"Builds every layer of the cache in `folder`, and writes its index and a report."
function build(folder::String)::Nothing
    all_recordings = recordings(folder)
    newest = first(all_recordings)
    uses_definitions =
        any(any(is_scripted, stage_instances(stage::List)) for it in all_recordings for stage in it.stages)
    files = Any[Any[path, Int(Base._crc32c(text::String))] for (path, text) in newest.texts]
    layers = List()
    save(joinpath(folder, "index"), Any[layers, files])
    write(joinpath(folder, "report"), "")
    for (number, stage::List) in enumerate(newest.stages)
        instances = reduce(vcat, List[instances_for(it, stage_packages(stage)) for it in all_recordings])
        wanted = Bool[]
        repays_a_layer(filter(!is_scripted, instances)) && push!(wanted, false)
        (stage_defines(stage) && uses_definitions || repays_a_layer(filter(is_scripted, instances))) &&
            push!(wanted, true)
        append!(empty!(LOAD_PATH), stage_load_path(stage))
        for has_definitions in wanted
            push!(layers, stored(build_layer(folder, number, has_definitions)))
            save(joinpath(folder, "index"), Any[layers, files])
        end
    end
    return nothing
end

function build_layer(folder::String, stage::Int, has_definitions::Bool)::Layer
    name = string(has_definitions ? "script" : "packages", '-', stage)
    # Stack traces and method lists show the module of the script's methods by its name.
    id = PkgId(Base.uuid5(PkgId(@__MODULE__).uuid::UUID, name), has_definitions ? "Main" : "JlatPackages")
    source = joinpath(mkpath(joinpath(folder, "layers")), name * ".jl")
    write(source, """
        module $(id.name)
        include("../runtime.jl").fill_layer(@__MODULE__, dirname(@__DIR__), $stage, $has_definitions)
        end
        """)
    stem = joinpath(folder, "images", name)
    depot = mktempdir(folder)
    pushfirst!(DEPOT_PATH, depot)
    try
        header, library = Base.compilecache(id, source)::Tuple{String,String}
        mv(header, stem * ".ji"; force = true)
        mv(library, string(stem, '.', Base.Libc.Libdl.dlext); force = true)
    finally
        popfirst!(DEPOT_PATH)
        rm(depot; recursive = true)
    end
    required = Base.parse_cache_header(stem * ".ji")[3]::Vector{Pair{PkgId,UInt128}}
    return Layer(id, name, Pair{PkgId,String}[package => build_name(build) for (package, build) in required])
end

"Runs as the body of a layer's package while it is precompiled, and makes all that the image is to hold."
function fill_layer(image::Module, folder::String, stage::Int, has_definitions::Bool)::Nothing
    all_recordings = recordings(folder)
    newest = first(all_recordings)
    packages = stage_packages(newest.stages[stage]::List)
    for package in packages
        haskey(Base.loaded_modules, package) || Base.locate_package(package) === nothing || Base.require(package)
    end
    earlier = Module[open_layer(folder, Layer(layer::List)) for layer in load(joinpath(folder, "index"))[1]::List]
    script_types = Dict{Symbol,Any}()
    shop = Workshop(image, newest, script_types)
    counters = package_counters()
    if has_definitions
        open_main(true)
        make_definitions!(shop, newest, stage, earlier)
        open_main(false)
    end

    # The script's layer goes through all instances again, to repair what its own methods have invalidated.
    instances, listed, counted = Pair{MethodInstance,Bool}[], Base.IdSet{Any}(), Base.IdSet{Any}()
    for recording in all_recordings
        values = recording === newest ? shop.values : Values(recording.terms, script_types)
        for variant in with_each_stream(values), recorded::List in instances_for(recording, packages)
            instance = variant === values || is_native(recorded) ? find_instance(variant, recorded) : nothing
            (instance === nothing || (instance => is_native(recorded)) in listed) && continue
            push!(listed, instance => is_native(recorded))
            push!(instances, instance => is_native(recorded))
            is_scripted(recorded) == has_definitions && push!(counted, instance)
        end
    end
    isempty(earlier) && append!(instances, Pair{MethodInstance,Bool}[it => true for it in unrecorded_printing()])
    replacements = compile_all(instances)

    units = Unit[draft.unit for draft in shop.drafts]
    types = Core.TypeName[type_name(value) for unit in units for value in unit.provided if value !== nothing]
    advanced = Counter[Counter(cell, before, getfield(cell, 1))
                       for (cell, before) in counters if getfield(cell, 1) !== before]
    bind_constant(image, Symbol("#contents"), Contents(units, types, advanced, replacements))
    for type in types
        bind_constant(image, type.name, type.wrapper)
    end
    for home in push!(earlier, image), type in contents_of(home).types
        set_home!(type, home)
    end
    report(folder, has_definitions, length(counted),
           count(it.method !== nothing for unit in units for it in unit.methods), shop.left)
    return nothing
end

function make_definitions!(shop::Workshop, recording::Recording, stage::Int, earlier::Vector{Module})::Nothing
    start = stage_start(recording.stages[stage]::List)
    stop = stage < length(recording.stages) ? stage_start(recording.stages[stage+1]::List) - 1 :
        length(recording.statements)
    for layer in earlier, unit in contents_of(layer).units, value in unit.provided
        value === nothing && continue
        name = cached_name(value)
        is_taken(name) || provide(Main, name, value)
        register!(shop, name, value)
    end
    files = Vector{Statement}[parsed_statements(path::String, text::String) for (path, text) in recording.texts]
    counter = closure_counter(Main)
    for (number, (file, position, first_closure)) in enumerate(recording.statements[1:stop])
        statement = files[file::Int][position::Int]
        code = statement.list[statement.position]
        unsafe_store!(counter, first_closure::Int)
        number >= start ? draft!(shop, code, statement.place, statement.origin) :
            is_import(code) && repeat_import(code::Expr)
    end
    return define_methods!(shop)
end

function parsed_statements(path::String, text::String)::Vector{Statement}
    list, place, statements =
        flatten!(List(), Meta.parseall(text; filename = path)), LineNumberNode(1, Symbol(path)), Statement[]
    for (position, code) in enumerate(list)
        code isa LineNumberNode ? (place = LineNumberNode(code.line, place.file)) :
            push!(statements, Statement(list, position, place, place))
    end
    return statements
end

"`values`, and copies with a terminal or a file in place of the recorded pipe, since later runs' `stdout` may be those."
function with_each_stream(values::Values)::Vector{Values}
    variants = Values[values]
    pipe = findfirst(term -> (term::List)[1] === :name && (term::List)[2] === :PipeEndpoint, values.terms)
    pipe === nothing && return variants
    for stream in OTHER_STREAMS
        push!(variants, Values(values.terms, Dict{Int,Any}(pipe => stream.name), values.script_types))
    end
    return variants
end

"""
The instances of `println` that a run with another stream needs, and that no recording with a pipe can list.

Julia's own image has code for some calls with a pipe. For other streams it has instances with no code, which calls go
to.
"""
function unrecorded_printing()::Vector{MethodInstance}
    found = MethodInstance[]
    for method in methods(println), instance in collect(MethodInstance, Base.specializations(method))
        types = collect(Any, (Base.unwrap_unionall(instance.specTypes)::DataType).parameters)
        length(types) > 1 && is_in_image(instance) || continue
        types[2] in OTHER_STREAMS && isempty(codes_of(instance)) && push!(found, instance)
        types[2] === Base.PipeEndpoint || continue
        for stream in OTHER_STREAMS
            types[2] = stream
            variant = instance_of(method, Core.apply_type(Tuple, types...))
            variant === nothing || push!(found, variant)
        end
    end
    return found
end

function find_instance(values::Values, recorded::List)::Union{MethodInstance,Nothing}
    signature, types = decode!(values, recorded[1]::Int), decode!(values, recorded[2]::Int)
    signature isa Type && types isa Type || return nothing
    method = method_for(signature)
    return method === nothing ? nothing : instance_of(method, types)
end

function instance_of(method::Method, types::Type)::Union{MethodInstance,Nothing}
    types <: method.sig || return nothing
    parameters = ccall(:jl_type_intersection_with_env, Any, (Any, Any), types, method.sig)::SimpleVector
    return ccall(:jl_specializations_get_linfo, Ref{MethodInstance}, (Any, Any, Any), method, types, parameters[2])
end

"Compiles in the recorded order, so that generators run in that order too. Returns `Contents.replacements`."
function compile_all(instances::Vector{Pair{MethodInstance,Bool}})::Vector{CodeInstance}
    hidden = MethodInstance[instance for (instance, native) in instances if native && hide_inferred(instance)]
    keep_inferred(true)
    for (instance, native) in instances
        compile_for_image(instance, native)
    end
    keep_inferred(false)
    return CodeInstance[code for code in Any[new_code(instance) for instance in hidden] if code !== nothing]
end

"Each integer that a package keeps in a constant `Ref` or `Atomic`, with its value."
function package_counters()::Vector{Pair{Any,Any}}
    found = Pair{Any,Any}[]
    for package in Base.loaded_modules_array()
        package in (Core, Base, Main) && continue
        for name in invokelatest(all_names, package)::Vector{Symbol}
            has_global(package, name) && is_constant(package, name) && !Base.isdeprecated(package, name) || continue
            cell = read_global(package, name)
            is_counter = cell isa Union{Threads.Atomic,Base.RefValue} && isdefined(cell, 1) &&
                getfield(cell, 1) isa Base.BitInteger
            is_counter && push!(found, Pair{Any,Any}(cell, getfield(cell, 1)))
        end
    end
    return found
end

"Adds to the report for jlat. Each entry is a word and three fields, all ended by zero bytes."
function report(folder::String, has_definitions::Bool, instances::Int, methods::Int, left::List)::Nothing
    entries = pushfirst!(left, Any["layer", has_definitions ? "script" : "packages", instances, methods])
    io = open(joinpath(folder, "report"), "a")
    for entry::List in entries, field in entry
        write(io, field isa Int ? string(field) : field::String, '\0')
    end
    close(io)
    return nothing
end
