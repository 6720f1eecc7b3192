# One trial of `jlat bisect`. The script runs as far as the statement that had the function compiled. There a cut
# variant replaces the function, is compiled for the recorded signature, and the process ends without calling it.
#
# The trial's inputs and its result are files beside this one.
module JlatBisect

Base.Experimental.@compiler_options compile = min optimize = 0 infer = false

const FOLDER = @__DIR__
const ITIMER_PROF = 2
"For each cut, the code that stands in its place."
const CUTS = Any[]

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

parse_block(code::AbstractString) = Expr(:block, Meta.parseall(code; filename = input("file")).args...)

"Macros make up names of their own, as `@nexprs` does, so they are expanded where that works out of context."
function expand(home::Module, code::AbstractString)
    block = parse_block(code)
    for index in eachindex(block.args)
        try
            block.args[index] = macroexpand(home, block.args[index])
        catch
        end
    end
    return block
end

function mentioned(@nospecialize(code::Any), names::Base.IdSet{Any} = Base.IdSet{Any}())
    code isa Symbol && Base.isidentifier(code) && !isempty(strip(string(code), '_')) && push!(names, code)
    for part in (code isa Expr ? code.args : Any[])
        mentioned(part, names)
    end
    return names
end

function always_assigned(@nospecialize(code::Any), names::Base.IdSet{Any} = Base.IdSet{Any}())
    Meta.isexpr(code, :(=)) && push!(names, code.args[1])
    for part in (Meta.isexpr(code, :block) ? code.args : Any[])
        always_assigned(part, names)
    end
    return names
end

"Code for a cut that uses the variables which the removed statements used, so that kept statements are not dead code."
function stand_in(kept::Base.IdSet{Any}, before::Expr, removed::Expr)
    use = GlobalRef(Core, :donotdelete)
    # A test for each of many variables would itself be slow to compile.
    assigned, at_once = always_assigned(before), Expr(:call, use)
    code = Expr(:block, at_once)
    for name in mentioned(removed)
        if name in assigned
            push!(at_once.args, name)
        elseif name in kept
            is_set = Expr(:&&, Expr(:islocal, name), Expr(:isdefined, name))
            push!(code.args, Expr(:&&, is_set, Expr(:call, use, name)))
        end
    end
    push!(code.args, nothing)
    return code
end

macro cut(number::Int)
    return number <= length(CUTS) ? esc(copy(CUTS[number])) : nothing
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

"Returns the CPU microseconds to define and compile the variant. Without a signature, it is only defined, in `here`."
function measure(here::Module)
    home = something(resolve(input("module")), here)::Module
    signature = resolve(input("signature"))
    keywords = parse(Int, input("keywords"))
    variant = parse_block(input("variant"))
    limit = parse(Float64, input("limit"))

    limit_time(limit)
    if signature !== nothing
        kept = mentioned(expand(home, input("variant")))
        texts = split(input("cuts"), '\0')
        for index in 2:2:length(texts)
            push!(CUTS, stand_in(kept, expand(home, texts[index-1]), expand(home, texts[index])))
        end
    end
    # The macros are expanded once beforehand, so that their first use is not timed.
    macroexpand(JlatBisect, :(@never_run; @cut 1))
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
            Core.eval(resolve(input("module")), parse_block(input("trap")))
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
