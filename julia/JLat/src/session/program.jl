# Hands a recording to the `jlat` program, which stores and analyses it.

"What `jlat` says about one expression. It shows as text in a terminal, and as HTML in a notebook."
struct Summary
    text::String
    html::String
end

Base.show(io::IO, ::MIME"text/plain", summary::Summary)::Nothing = print(io, summary.text)
Base.show(io::IO, ::MIME"text/html", summary::Summary)::Nothing = print(io, summary.html)

"The `jlat` that is named in `JLAT_PROGRAM`, or that installed this package, or that is on `PATH`."
function find_program()::String
    note = joinpath(dirname(dirname(@__DIR__)), "program.txt")
    for candidate in (get(ENV, "JLAT_PROGRAM", ""), isfile(note) ? read(note, String) : "", something(Sys.which("jlat"), ""))
        isfile(candidate) && return candidate
    end
    error("@jlat needs the `jlat` program. Put it on PATH, or set ENV[\"JLAT_PROGRAM\"] to its path.")
end

function summarize(program::String, parts::Vector{String}, script::String, status::String, is_coloured::Bool)::Summary
    folder = dirname(parts[1])
    text, html = joinpath(folder, "summary.txt"), joinpath(folder, "summary.html")
    words = String[
        program, "gather", "--julia-version", string(VERSION), "--bindir", Sys.BINDIR, "--script", script,
        "--status", status, "--width", string(displaysize(stderr)[2]::Int), "--html", html,
    ]
    is_coloured && push!(words, "--colour")
    # jlat explains a failure on stderr itself, and the expression's value must not be lost over it.
    has_worked = success(pipeline(Cmd(append!(words, parts)); stdout=text, stderr=stderr))
    return has_worked ? Summary(read(text, String), read(html, String)) : Summary("", "")
end
