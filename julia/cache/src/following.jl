# Calls the recorder or the runner before each top-level statement of the script, and of the files that it includes.
# Each such call is a turn.
#
# Julia reads, parses and evaluates these files itself. Calls are only put between the parsed statements, and each has
# returned before the next statement runs, so they appear in no stack trace.

"Recording and running differ in what they do in `file_read`, `before_statement` and `script_ended`."
abstract type Follower end

"The statement at `list[position]`, which a follower may replace until Julia reaches it."
struct Statement
    list::List
    position::Int
    "The place that Julia gives its code."
    place::LineNumberNode
    "The place of the statement in the user's file that it came from."
    origin::LineNumberNode
end

mutable struct Following
    follower::Union{Follower,Nothing}
    "The world in which this package was loaded. Its code is valid there, whatever the script's packages invalidate."
    world::UInt
    "Whether the statement that is running is a plain `include`, or the script itself is about to be read."
    expects_file::Bool
    is_script::Bool
    path::String
    parser::Any
end

const FOLLOWING = Following(nothing, 0, true, true, "", nothing)
const INCLUDE = Main.include
const THUNK_TEMPLATE = code_of(Meta.lower(Core, Expr(:call, identity, 0)))

function follow(follower::Follower)::Nothing
    FOLLOWING.follower, FOLLOWING.world = follower, world()
    foreach(extend_to_earlier_world, PARSER_CODE)
    push!(Base.include_callbacks, on_include)
    return nothing
end

on_include(into::Module, path::String)::Any = CALL_IN_WORLD(FOLLOWING.world, prepare_for_file, into, path)
on_parse(arguments::Tuple)::Any = CALL_IN_WORLD(FOLLOWING.world, parse_file, arguments...)

# Julia parses the script in the world that it started in, where only Base's own methods can be called.
const PARSER = Base.Fix1(invokelatest, on_parse) ∘ tuple
const PARSER_CODE = CodeInstance[]

function prepare_for_file(into::Module, path::String)::Nothing
    into === Main || return nothing
    if FOLLOWING.expects_file
        FOLLOWING.expects_file, FOLLOWING.path, FOLLOWING.parser = false, path, read_global(Core, :_parse)
        Core._setparser!(PARSER)
    else
        file_passed_over(FOLLOWING.follower)
    end
    return nothing
end

function parse_file(text::Any, path::Any, line::Any, offset::Any, rule::Any)::Any
    parsed = invokelatest(FOLLOWING.parser, text, path, line, offset, rule)::SimpleVector
    rule === :all && path === FOLLOWING.path && text isa String || return parsed
    Core._setparser!(FOLLOWING.parser)
    file_read(FOLLOWING.follower, FOLLOWING.path, text)
    list = with_turns(flatten!(List(), parsed[1]), LineNumberNode(1, Symbol(FOLLOWING.path)), nothing)
    FOLLOWING.is_script && push!(list, call(script_ended, FOLLOWING.follower))
    FOLLOWING.is_script = false
    return Core.svec(toplevel(list), parsed[2])
end

function toplevel(list::List)::Expr
    code = Expr(:toplevel)
    code.args = list
    return code
end

"`statements` with a call of `take_turn` before each. `origin` is the macro call that made them, if one did."
function with_turns(statements::List, place::LineNumberNode, origin::Union{LineNumberNode,Nothing})::List
    list = List()
    for code in statements
        if code isa LineNumberNode
            place = LineNumberNode(code.line, code.file isa Symbol ? code.file : place.file)
        else
            push!(list, call(take_turn, Statement(list, length(list) + 2, place, origin === nothing ? place : origin)))
        end
        push!(list, code)
    end
    return list
end

"Wraps `statement` as code that is lowered already, since lowering would take most of its time."
function thunk(statement::Expr)::Expr
    code = copy(THUNK_TEMPLATE)
    code.code[1], code.code[end] = statement, Core.ReturnNode(nothing)
    return Expr(:thunk, code)
end

call(callee::Function, argument::Any)::Expr =
    thunk(Expr(:call, QuoteNode(CALL_IN_WORLD), FOLLOWING.world, QuoteNode(callee), QuoteNode(argument)))

function take_turn(statement::Statement)::Nothing
    follows = is_include(statement.list[statement.position]) && meaning(:include) === INCLUDE
    FOLLOWING.expects_file = false
    before_statement(FOLLOWING.follower, statement)
    FOLLOWING.expects_file = follows
    return nothing
end
