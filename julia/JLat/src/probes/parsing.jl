# Records the time of parsing, and the text of the user's files as Julia parsed it. Julia calls the gate (see
# recording.jl) in place of its parser.

mutable struct Parsing
    "The parser that was there before, and a world in which it can be called."
    parser::Any
    world::UInt
    "The files that Julia is about to run. Any other text is parsed for the script's own use, and must stay as it is."
    const expected::Vector{String}
    "For some files' names, their text on disk and the text that Julia parses in its place."
    const overlays::Table
end

Parsing() = Parsing(nothing, 0, String[], Table())

function add_overlay(parsing::Parsing, name::String, file::String)::Nothing
    parsing.overlays[name] = (read(name, String), read(file, String))
    return nothing
end

# The text is compared as well as the path, because `include_string` may give other code the same name.
function overlaid(parsing::Parsing, text::Any, path::String, rule::Any)::Any
    texts = get(parsing.overlays, path, nothing)::Union{Nothing,NTuple{2,String}}
    return texts !== nothing && rule === :all && text === texts[1] ? texts[2] : text
end

include_callbacks()::Vector{Any} = @binding Base.include_callbacks

function start_parsing(parsing::Parsing, gate::Any)::Nothing
    parsing.parser, parsing.world = (@binding Core._parse), Base.get_world_counter()
    # Up to Julia 1.9, `Core._parse` may be `nothing`, which stands for the runtime's own parser.
    @static VERSION < v"1.10" && parsing.parser === nothing && (parsing.parser = @binding Core.Compiler.fl_parse)
    callbacks = include_callbacks()
    set_parser(gate)
    push!(callbacks, gate)
    return nothing
end

function set_parser(parser::Any)::Nothing
    @static isdefined(Core, :_setparser!) ? Core._setparser!(parser) : setglobal!(Core, :_parse, parser)
    return nothing
end

"Returns whether Julia is about to run this text, and keeps it if it is the user's."
function note_text(recorder::Recorder, parsing::Parsing, text::Any, path::String, rule::Any)::Bool
    position = rule === :all ? findfirst(isequal(path), parsing.expected) : nothing
    (position === nothing || !(text isa String)) && return false
    deleteat!(parsing.expected, position)
    is_julias = contains(path, joinpath("share", "julia", "stdlib")) && !contains(path, joinpath("test", ""))
    is_julias || sizeof(text) > MAX_SOURCE_BYTES || @record recorder.writer Tag.SOURCE path text
    return true
end
