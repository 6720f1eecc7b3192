# Times `using` and `import`. Julia has a hook only for the end of a load, so calls of the gate (see recording.jl) are
# put around those statements as they are parsed.

"The part of an import that was spent on one package. It ends when that package is ready."
struct Load
    package::Number64
    start::Number64
    stop::Number64
    "Its length without the compiler's time and the recorder's."
    own::Number64
    "When the package's cache was written."
    cached::Number64
end

mutable struct Import
    const name::Symbol
    const span::Number64
    const place::Place
    const start::Number64
    const loads::Vector{Load}
    "The clock and `Recorder.busy` when the last package was ready."
    last::Number64
    busy::Number64
end

package_callbacks()::Vector{Any} = @binding Base.package_callbacks

"Puts calls of `gate` around the imports of top-level code. It leaves macros' arguments and functions as they are."
function mark_imports(code::Any, gate::Any)::Any
    code isa Expr || return code
    if code.head === :using || code.head === :import
        marked, has_package = Expr(:block), false
        for clause in code.args
            package, statement = imported_package(clause), Expr(code.head, clause)
            has_package |= package !== nothing
            push!(marked.args, package === nothing ? statement : between_marks(statement, package, gate))
        end
        return has_package ? marked : code
    end
    is_documented = code.head === :macrocall && code.args[1] === GlobalRef(Core, Symbol("@doc"))
    if code.head in (:toplevel, :module, :block, :if, :elseif) || is_documented
        for index in eachindex(code.args)
            code.args[index] = mark_imports(code.args[index], gate)
        end
    end
    return code
end

function between_marks(statement::Expr, package::Symbol, gate::Any)::Expr
    before = Expr(:call, gate, QuoteNode(:importing), QuoteNode(package))
    after = Expr(:call, gate, QuoteNode(:imported), QuoteNode(package))
    return Expr(:block, before, Expr(:try, Expr(:block, statement), false, false, Expr(:block, after)))
end

function imported_package(clause::Any)::Union{Nothing,Symbol}
    while clause isa Expr && !isempty(clause.args)
        clause = clause.args[1]
    end
    return clause isa Symbol && !(clause in (:., :Base, :Core, :Main)) ? clause : nothing
end

function import_begins(recorder::Recorder, open::Vector{Import}, name::Symbol, at::Number64)::Nothing
    stack, site = NONE, place(recorder)
    @probing recorder Probe.CALL_STACKS stack = current_stack(recorder)
    span = begin_span(recorder, at, site, Activity.IMPORT, name_id(recorder, name), stack)
    push!(open, Import(name, span, site, at, Load[], at, recorder.busy))
    return nothing
end

"The library beside a cache's `.ji` file. Its time says when it was built, since each load touches only the `.ji`."
native_file(cache::String)::String = string(String(chopsuffix(cache, "ji")), Base.Libc.Libdl.dlext)

function package_loaded(recorder::Recorder, open::Vector{Import}, package::Base.PkgId, at::Number64)::Nothing
    isempty(open) && return nothing
    current, origin = open[end], get((@binding Base.pkgorigins)::Dict{Base.PkgId,Base.PkgOrigin}, package, nothing)
    cache = origin === nothing ? nothing : @field origin.cachepath
    cached = cache isa String ? from_unix_time(recorder, mtime(native_file(cache))) : NONE
    own = at - current.last - (recorder.busy - current.busy)
    push!(current.loads, Load(name_id(recorder, package.name), current.last, at, max(own, 0), cached))
    current.last, current.busy = at, recorder.busy
    return nothing
end

"Ends the newest import of `name`, and any that another task began within it."
function import_ends(recorder::Recorder, open::Vector{Import}, name::Symbol, at::Number64, sees_children::Bool)::Nothing
    while !isempty(open)
        ended = pop!(open)
        write_work(recorder, ended.place, load_steps(ended, sees_children))
        end_span(recorder, at, ended.span)
        ended.name === name || continue
        isempty(open) && write_exports(recorder, name)
        break
    end
end

# Divides an import into loading and precompiling. A cache that was written during the import counts as being
# precompiled from the previous event until it was written.
function load_steps(ended::Import, sees_children::Bool)::Vector{Step}
    steps, built = Step[], Load[]
    for load in ended.loads
        load.cached > ended.start && insert!(built, 1 + count(other::Load -> other.cached < load.cached, built), load)
    end
    for load in ended.loads
        own, since = load.own, load.start
        for other in built
            load.start < other.cached <= load.stop || continue
            time = min(own, other.cached - since)
            sees_children || push!(steps, Step(Activity.PRECOMPILE, other.package, 0, time))
            own, since = own - time, other.cached
        end
        push!(steps, Step(Activity.LOAD_IMAGE, load.package, 0, own))
    end
    return steps
end

function write_exports(recorder::Recorder, name::Symbol)::Nothing
    for package in values((@binding Base.loaded_modules)::Dict{Base.PkgId,Module})
        nameof(package) === name || continue
        ids = Number64[]
        for exported in exported_names(package)
            push!(ids, name_id(recorder, exported))
        end
        @record recorder.writer Tag.EXPORTS name_id(recorder, name) ids
    end
end
