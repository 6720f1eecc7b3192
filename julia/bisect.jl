# One trial of `jlat bisect`. The script runs as far as the statement that had the function compiled. There a cut
# variant replaces the function, is compiled for the recorded signature, and the process ends without calling it.
#
# The trial's inputs and its result are files beside this one.
module JlatBisect

Base.Experimental.@compiler_options compile = min optimize = 0 infer = false

const FOLDER = @__DIR__
const ITIMER_PROF = 2
"The variables that both the kept and the removed statements mention."
const LIVE = Symbol[]

input(name::String) = read(joinpath(FOLDER, name), String)

"Ends the process before a task, a finalizer or an exit hook can call the variant."
function finish(name::String, text::String)
    write(joinpath(FOLDER, name), text)
    ccall(:_exit, Cvoid, (Cint,), 0)
end

cpu_microseconds() = ccall(:clock, Clong, ())

"Has the process killed after this much CPU time, or after much more wall time if it only waits."
function limit_time(seconds::Float64)
    whole, microseconds = divrem(ceil(Int, seconds * 1e6), 1_000_000)
    timer = Clong[0, 0, whole, microseconds]
    ccall(:setitimer, Cint, (Cint, Ptr{Clong}, Ptr{Cvoid}), ITIMER_PROF, timer, C_NULL)
    ccall(:alarm, Cuint, (Cuint,), min(20 * (whole + 1), typemax(Cint)))
end

"Evaluates a type or a module as jlat writes it, where every loaded package is known by its name."
function resolve(code::String)
    scope = Module()
    for package in Base.loaded_modules_array()
        isdefined(scope, nameof(package)) || Core.eval(scope, :(const $(nameof(package)) = $package))
    end
    return Core.eval(scope, Meta.parse(code))
end

function can_resolve(code::String)
    try
        resolve(code)
        return true
    catch
        return false
    end
end

parse_block(name::String) = Expr(:block, Meta.parseall(input(name); filename = input("file")).args...)

function add_names!(names::Base.IdSet{Any}, @nospecialize(code::Any))
    code isa Symbol && push!(names, code)
    code isa QuoteNode && add_names!(names, code.value)
    if code isa Expr
        for argument in code.args
            add_names!(names, argument)
        end
    end
    return names
end

"Macros make up names of their own, as `@nexprs` does, so they are expanded where that works out of context."
function mentioned(home::Module, code::Expr)
    names = Base.IdSet{Any}()
    for statement in code.args
        add_names!(names, try macroexpand(home, statement) catch; statement end)
    end
    return names
end

"Stands where statements were cut. It uses what they would have used, or the kept ones would be dead code."
macro cut()
    uses = Expr(:block)
    for name in LIVE
        is_set = Expr(:&&, Expr(:islocal, name), Expr(:isdefined, name))
        push!(uses.args, Expr(:&&, is_set, Expr(:call, GlobalRef(Core, :donotdelete), name)))
    end
    push!(uses.args, nothing)
    return esc(uses)
end

"Stands for the function's body until the script calls it."
macro trap()
    return :(invokelatest(trial, $__module__))
end

"Opens each variant. It keeps the compiler from folding a call to it, and would stop any other caller."
macro never_run()
    return :(invokelatest(finish, "error", "the variant was called"))
end

"Each definition with keywords has a body function of its own, so the recorded one is out of date."
function with_new_keyword_body(@nospecialize(signature::Type), keywords::Int)
    arguments = Any[Base.unwrap_unionall(signature).parameters...][2:end]
    method = which(Base.rewrap_unionall(Tuple{arguments[keywords+1:end]...}, signature))
    return Base.rewrap_unionall(Tuple{typeof(Base.bodyfunction(method)),arguments...}, signature)
end

"Without a signature, the function is only defined, in the module where the script stopped."
function measure(here::Module)
    home = something(resolve(input("module")), here)::Module
    signature = resolve(input("signature"))
    keywords = parse(Int, input("keywords"))
    variant = parse_block("variant")
    limit = parse(Float64, input("limit"))

    limit_time(limit)
    if signature !== nothing
        kept = mentioned(home, variant)
        for name in mentioned(home, parse_block("removed"))
            name in kept && Base.isidentifier(name) && !all(==('_'), string(name)) && push!(LIVE, name)
        end
    end
    macroexpand(JlatBisect, :(@never_run; @cut))
    GC.gc(false)

    limit_time(limit)
    start = cpu_microseconds()
    Core.eval(home, variant)
    if signature !== nothing
        keywords > 0 && (signature = invokelatest(with_new_keyword_body, signature, keywords))
        # Julia makes no native code for some abstract signatures, and only infers them.
        invokelatest(precompile, signature) || !isempty(invokelatest(Base.code_typed_by_type, signature)) ||
            error("the definition has no method for the recorded signature")
    end
    return cpu_microseconds() - start
end

function trial(here::Module)
    try
        finish("microseconds", string(invokelatest(measure, here)))
    catch problem
        finish("error", invokelatest(sprint, showerror, problem))
    end
end

"""
The signature may name a closure or a type that `statement` itself defines. Then the statement runs until it calls
the function, whose body is first replaced by the start of the trial.
"""
function arrive(here::Module, statement::Expr)
    if !(can_resolve(input("module")) && can_resolve(input("signature")))
        # Lowering numbers the closures, and must do so as in the recorded run.
        lowered = Meta.lower(here, statement)
        try
            Core.eval(resolve(input("module")), parse_block("trap"))
        catch
            # The statement defines the function too.
        end
        Core.eval(here, lowered)
    end
    trial(here)
end

macro arrive(statement::Expr)
    return Expr(:call, arrive, __module__, QuoteNode(statement))
end

end
