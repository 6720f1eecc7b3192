# `julia -L audit.jl SCRIPT` runs SCRIPT, and then writes down what became of each `precompile` call in a package.
# Each entry of the answer is a file, a line, an outcome and a detail, all ended by zero bytes.
module JlatAudit

# This code runs once, so compiling it would take longer than interpreting it.
Base.Experimental.@compiler_options compile = min optimize = 0 infer = false
@nospecialize

using Base.Meta: isexpr

const FOLDER = @__DIR__
const PACKAGE = ENV["JLAT_PACKAGE"]
const ANSWER = ENV["JLAT_ANSWER"]

include("internals.jl")

"The signatures that the profile saw invalidated and compiled again. One that names what is gone is `nothing`."
function read_victims()::Vector{Any}
    scope = Module(:Victims)
    for package in Base.loaded_modules_array()
        package in (Core, Base, Main) || bind_constant(scope, nameof(package), package)
    end
    return Any[try Core.eval(scope, Meta.parse(line)) catch end for line in eachline(joinpath(FOLDER, "victims"))]
end

function names_in!(found::Vector{Symbol}, code::Any)::Vector{Symbol}
    code isa Symbol && push!(found, code)
    code isa Expr || return found
    code.head === :$ && push!(found, :$)
    for part in code.args
        names_in!(found, part)
    end
    return found
end

"The names that are arguments, loop variables or assigned anywhere in `code`."
function locals_in!(found::Vector{Symbol}, code::Any)::Vector{Symbol}
    code isa Expr || return found
    if code.head in (:(=), :->, :function)
        target = code.args[1]
        for part in (isexpr(target, :call) ? target.args[2:end] : Any[target])
            names_in!(found, isexpr(part, :(::), 2) ? part.args[1] : part)
        end
    end
    for part in code.args
        locals_in!(found, part)
    end
    return found
end

is_directive(code::Any)::Bool =
    isexpr(code, :call) && code.args[1] in (:precompile, :(Base.precompile)) && length(code.args) in (2, 3)

"Adds the module, line, call and local names of each directive under `code`. `home` is `nothing` outside the package."
function directives!(found::Vector{Any}, code::Any, home::Union{Module,Nothing}, line::Int, locals::Vector{Symbol},
                     package::Module)::Vector{Any}
    code isa Expr && code.head !== :quote || return found
    is_directive(code) && home !== nothing && return push!(found, (home, line, code, locals))
    if code.head === :module
        # A module in a file that is not included was never made.
        home = home === nothing ? package : has_global(home, code.args[2]) ? read_global(home, code.args[2]) : home
    elseif code.head in (:function, :let, :for, :while, :do, :->, :generator, :try, :macrocall)
        locals = locals_in!(copy(locals), code)
    end
    for part in code.args
        part isa LineNumberNode ? (line = part.line) : directives!(found, part, home, line, locals, package)
    end
    return found
end

"The cached code that could serve a call of this signature, including code that was compiled for a wider one."
function serving_codes(matches::Vector{Any}, signature::Type)::Vector{CodeInstance}
    codes = CodeInstance[]
    for match in matches, instance in Base.specializations(match.method)
        signature <: instance.specTypes || continue
        ccall(:jl_isa_compileable_sig, Cint, (Any, Any, Any), instance.specTypes, instance.sparam_vals,
              match.method) == 0 || append!(codes, filter(is_in_image, codes_of(instance)))
    end
    return codes
end

# Code that only returns a constant has an entry point, but no machine code.
is_ready(code::CodeInstance)::Bool =
    is_valid(code) && (is_native_in_image(code) || code.invoke != C_NULL && code.specptr == C_NULL)

function outcome(home::Module, call::Expr, locals::Vector{Symbol}, victims::Vector{Any})::Tuple{String,String}
    used = names_in!(Symbol[], call)
    (:$ in used || !isdisjoint(used, locals)) && return ("computed", "")
    # jlat's own files bind a package that was not loaded to `nothing`.
    if has_global(home, :loaded_package)
        for name in used
            name !== :nothing && has_global(home, name) && read_global(home, name) === nothing &&
                return ("unloaded-package", String(name))
        end
    end
    signature = try
        values = Any[Core.eval(home, argument) for argument in call.args[2:end]]
        length(values) == 1 ? values[1]::Type : Base.signature_type(values[1], values[2])
    catch problem
        return problem isa UndefVarError ? ("missing-name", String(problem.var)) :
               ("error", String(nameof(typeof(problem))))
    end
    matches = Base._methods_by_ftype(signature, -1, world())
    matches isa Vector && !isempty(matches) || return ("no-method", "")
    codes = serving_codes(matches, signature)
    any(is_ready, codes) && return ("took", "")
    for (number, victim) in enumerate(victims)
        victim == signature && return ("invalidated", string(number))
    end
    any(is_valid, codes) && return ("only-inferred", "")
    isempty(codes) || return ("invalidated", "")
    return precompile(signature) ? ("absent", "") : ("too-abstract", "")
end

function audit()::Nothing
    id = Base.identify_package(PACKAGE)
    package, origin = Base.require(id), Base.pkgorigins[id]
    origin.cachepath === nothing && error(PACKAGE, " was loaded without a cache, so no directive can take")
    victims, entries, included = read_victims(), Any[], String[]
    for file in Base.parse_cache_header(origin.cachepath)[2][1]
        endswith(file.filename, ".jl") && isfile(file.filename) || continue
        push!(included, realpath(file.filename))
        text = read(file.filename, String)
        occursin("precompile(", text) || continue
        outer = samefile(file.filename, origin.path) ? nothing :
                foldl((inner, name) -> read_global(inner, Symbol(name)), file.modpath; init = package)
        for (home, line, call, locals) in directives!(Any[], Meta.parseall(text), outer, 1, Symbol[], package)
            push!(entries, (file.filename, line, invokelatest(outcome, home, call, locals, victims)...))
        end
    end
    for path in readdir(dirname(origin.path); join = true)
        endswith(path, ".jl") && isfile(path) && !(realpath(path) in included) || continue
        for (_, line) in directives!(Any[], Meta.parseall(read(path, String)), package, 1, Symbol[], package)
            push!(entries, (path, line, "not-included", ""))
        end
    end
    write(ANSWER, join(Any[string(field, '\0') for entry in entries for field in entry]))
    return nothing
end

atexit(() -> invokelatest(audit))

end
