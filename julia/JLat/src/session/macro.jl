# `@jlat`, which records one expression in a session that is already running.

"""
    @jlat expression

Evaluate `expression`, say why it was slow to compile, and return its value.

The profile goes to `jlat-out/`, where `jlat why`, `jlat diff` and the other commands find it. Distributed's workers
are recorded too. `JLat.latest()` returns the summary again.

The expression is compiled apart from the code around it, so that its compilation falls within the recording. It can
read local variables. To assign to one, write `@jlat x = f()` or `x = @jlat f()`.
"""
macro jlat(expression::Any)
    @nospecialize
    is_assignment = Meta.isexpr(expression, :(=)) && (expression.args[1] isa Symbol || Meta.isexpr(expression.args[1], :tuple))
    code = QuoteNode(is_assignment ? expression.args[2] : expression)
    call = Expr(:call, profile, code, __module__, QuoteNode(__source__), Expr(:locals))
    return esc(is_assignment ? Expr(:(=), expression.args[1], call) : call)
end

const LATEST = Ref{Union{Nothing,Summary}}(nothing)

"The summary of the last `@jlat`, or `nothing`. A notebook that shows only a cell's value, as Pluto does, needs it."
latest()::Union{Nothing,Summary} = LATEST[]

start_session(path::String)::Nothing = start(path, Settings())

function profile(@nospecialize(expression::Any), home::Module, source::LineNumberNode, locals::Dict{Symbol,Any})::Any
    code = top_level_code(expression isa Expr ? copy(expression) : expression, source, locals)
    # Under `jlat profile`, or within another `@jlat`, the expression is part of the recording that is running.
    GUEST.is_recording && return Core.eval(home, code)
    program, folder, script = find_program(), mktempdir(), String(something(source.file, :none))
    path, workers, status = joinpath(folder, "main"), start_workers(), "ok"
    try
        in_own_world(start_session, path)
        is_running((GUEST.recording::Recording).recorder, Probe.IMPORTS) && mark_imports(code, GUEST.gate)
        return Core.eval(home, code)
    catch problem
        status = problem isa InterruptException ? "interrupted" : "error"
        rethrow()
    finally
        in_own_world(stop)
        write_typed_texts(path, script)
        present(program, pushfirst!(gather_workers(workers, folder), path), script, status)
        rm(folder; recursive=true)
    end
end

function top_level_code(@nospecialize(expression::Any), source::LineNumberNode, locals::Dict{Symbol,Any})::Expr
    if !isempty(locals)
        bindings = Any[Expr(:(=), name, QuoteNode(value)) for (name, value) in locals]
        expression = Expr(:let, Expr(:block, bindings...), Expr(:block, source, expression))
    elseif isinteractive() && Meta.isexpr(expression, (:for, :while, :try, :block, :if))
        # At a prompt, a loop may assign to a global without declaring it.
        expression = Expr(:block, Expr(:softscope, true), expression)
    end
    return Expr(:toplevel, source, expression)
end

function present(program::String, parts::Vector{String}, script::String, status::String)::Nothing
    is_notebook = invokelatest(displayable, "text/html")::Bool && !(stdout isa Base.TTY) && isinteractive()
    summary = LATEST[] = summarize(program, parts, script, status, !is_notebook && get(stderr, :color, false)::Bool)
    is_notebook ? invokelatest(display, summary) : print(stderr, summary.text)
    return nothing
end
