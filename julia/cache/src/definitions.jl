# Makes the script's types, functions and methods in the process that builds an image.
#
# None of the script's code runs here. Only what lowering wrote to declare a type or a signature is evaluated.

"Why a definition cannot move into an image, so that the script makes and compiles it on each run."
struct Unmovable <: Exception
    reason::String
end

struct Draft
    unit::Unit
    code::CodeInfo
    names::Vector{Symbol}
    names_its_module::Bool
end

struct Workshop
    image::Module
    values::Values
    "For each global of `Main`, its kind and the position of its term, as `describe_global!` recorded them."
    globals::Dict{Symbol,Tuple{Symbol,Int}}
    provided::Dict{Symbol,Any}
    keys::IdDict{Core.TypeName,Symbol}
    slots::Dict{Symbol,GlobalRef}
    drafts::Vector{Draft}
    "An entry of the report for each method that is left to the script."
    left::List
end

function Workshop(image::Module, recording::Recording, script_types::Dict{Symbol,Any})
    globals = Dict{Symbol,Tuple{Symbol,Int}}(it[1] => (it[2], it[3]) for it::List in recording.globals)
    values = Values(recording.terms, script_types)
    return Workshop(image, values, globals, Dict{Symbol,Any}(), IdDict{Core.TypeName,Symbol}(),
                    Dict{Symbol,GlobalRef}(), Draft[], List())
end

function register!(shop::Workshop, name::Symbol, value::Any)::Nothing
    type = type_name(value)
    shop.provided[name], shop.keys[type] = value, name
    shop.values.script_types[type.name] = type
    get!(shop.values.script_types, steady(type.name), type)
    return nothing
end

leave!(shop::Workshop, origin::LineNumberNode, reason::String)::Any =
    push!(shop.left, Any["left", String(origin.file::Symbol), origin.line, reason])

"Adds a draft for the definitions in one top-level statement, or notes why they are left to the script."
function draft!(shop::Workshop, code::Any, place::LineNumberNode, origin::LineNumberNode)::Nothing
    code isa Expr && code.head !== :module || return nothing
    is_import(code) && return repeat_import(code)
    code = something(documented(code), code)
    lowered = try
        lower(copy(code), place)
    catch
        is_method_definition(code) && leave!(shop, origin, "it uses a macro of the script's own")
        return nothing
    end
    if isexpr(lowered, :toplevel)
        for part in (lowered::Expr).args
            part isa LineNumberNode ? (place = LineNumberNode(part.line, something(part.file, place.file))) :
                draft!(shop, part, place, origin)
        end
    elseif is_thunk(lowered)
        try
            draft_thunk!(shop, code_of(lowered), origin, Symbol("@__MODULE__") in words(code))
        catch problem
            leave!(shop, origin, problem isa Unmovable ? problem.reason : "its types cannot be made ahead of time")
        end
    end
    return nothing
end

"Gives `Main` the names that a `using` or `import` gave it. It must not load a package that the script had not."
function repeat_import(code::Expr)::Nothing
    paths = isexpr(code.args[1], :(:)) ? (code.args[1]::Expr).args[1:1] : code.args
    for path in paths
        root = ((isexpr(path, :as) ? (path::Expr).args[1] : path)::Expr).args[1]::Symbol
        root in (:Base, :Core) || haskey(Base.loaded_modules, Base.identify_package(String(root))) || return nothing
    end
    # The script may have failed here too.
    try
        Core.eval(Main, code)
    catch
    end
    return nothing
end

function draft_thunk!(shop::Workshop, code::CodeInfo, origin::LineNumberNode, names_its_module::Bool)::Nothing
    types = declared!(Symbol[], code, false)
    defines = !isempty(declared!(Symbol[], code, true)) || any(is_method, code.code)
    defines || return nothing
    is_definition = only_declares(code, types)
    if !is_definition && any(it -> is_method(it) && !is_closure_method(it), code.code)
        leave!(shop, origin, "it is defined by code that has to run")
    end
    names = provided_names(code, is_definition)
    is_definition || !isempty(names) || return nothing
    any(name -> startswith(String(name), '@'), names) && return nothing
    declarations = is_definition ? copy(code) : closure_declarations(code)
    only_declares(declarations, types) || throw(Unmovable("the signature of a closure is computed"))

    is_new = Bool[!is_taken(name) for name in names]
    needs = Pin[]
    for (name, new) in zip(names, is_new)
        new ? meaning(name) isa Type && throw(Unmovable("`$name` is also an imported type")) :
        name in types ? throw(Unmovable("`$name` is defined twice")) : need!(shop, needs, name)
    end
    signatures = evaluate_declarations(shop, declarations, names, needs)
    provided = Any[new ? read_global(Main, name) : nothing for (name, new) in zip(names, is_new)]
    for (name, value) in zip(names, provided)
        value === nothing || register!(shop, name, value)
    end
    methods = CachedMethod[]
    for (position, box) in signatures
        isdefined(box, :contents) &&
            push!(methods, CachedMethod(position, box.contents, nothing, Symbol[], Pin[], nothing, GONE, nothing))
    end
    unit = Unit(origin, digest(code).value, is_definition, provided, needs, methods)
    push!(shop.drafts, Draft(unit, code, names[is_new], names_its_module))
    return nothing
end

const DECLARING_CALLS = (
    :svec, :apply_type, :Typeof, :typeof, :TypeVar, :UnionAll, :kwftype, :tuple,
    :(===), :ifelse, :getproperty, :getfield, :indexed_iterate,
    :_structtype, :_abstracttype, :_primitivetype, :_setsuper!, :_typebody!, :_equiv_typedef, :_defaultctors,
)

"Whether a thunk does nothing but declare functions, methods and these `types`."
function only_declares(code::CodeInfo, types::Vector{Symbol})::Bool
    for (position, statement) in enumerate(code.code)
        statement isa Core.GotoNode && statement.label <= position && return false
        declares(statement, code, types) || return false
    end
    return true
end

function declares(statement::Any, code::CodeInfo, types::Vector{Symbol})::Bool
    statement isa Core.ReturnNode && return declares(statement.val, code, types)
    statement isa Expr || return !(HAS_BINDING_WORLDS && statement isa Core.EnterNode)
    head, parts = statement.head, statement.args
    head in (:latestworld, :meta) && return true
    head === :thunk && return only_declares(code_of(statement), types)
    head === :method && return (parts[1] isa Union{Bool,Nothing} || global_name(parts[1]) !== nothing) &&
        (length(parts) == 1 || parts[3] isa CodeInfo)
    head in (:global, :const, :isdefined) && return global_name(parts[1]) in types
    head === :(=) && return (parts[1] isa Core.SlotNumber || global_name(parts[1]) in types) &&
        declares(parts[2], code, types)
    head === :call || return false
    builtin(statement) === :isdefinedglobal && return parts[3] isa QuoteNode && (parts[3]::QuoteNode).value in types
    callee = parts[1] isa Core.SSAValue ? code.code[(parts[1]::Core.SSAValue).id] : parts[1]
    is_typeof = global_name(callee) === :typeof && meaning(:typeof) === typeof
    return (is_typeof || builtin(statement) in DECLARING_CALLS) && all(part -> declares(part, code, types), parts)
end

"A statement with everything blanked but the types and methods of its closures."
function closure_declarations(code::CodeInfo)::CodeInfo
    kept = Bool[is_closure_type(it) || isexpr(it, :latestworld) for it in code.code]
    for (position, statement) in enumerate(code.code)
        is_closure_method(statement) && keep_with_inputs!(kept, code, Core.SSAValue(position))
    end
    declarations = copy(code)
    for position in eachindex(kept)
        kept[position] || (declarations.code[position] = nothing)
    end
    declarations.code[end] = Core.ReturnNode(nothing)
    return declarations
end

function keep_with_inputs!(kept::Vector{Bool}, code::CodeInfo, value::Any)::Nothing
    if value isa Core.SSAValue && !kept[value.id]
        kept[value.id] = true
        keep_with_inputs!(kept, code, right_side(code.code[value.id]))
    elseif value isa Core.SlotNumber
        stores = findall(it -> isexpr(it, :(=)) && (it::Expr).args[1] === value, code.code)
        length(stores) == 1 || throw(Unmovable("the signature of a closure is computed"))
        keep_with_inputs!(kept, code, Core.SSAValue(stores[1]))
    elseif value isa Expr
        foreach(part -> keep_with_inputs!(kept, code, part), value.args)
    end
    return nothing
end

"`statement` with each global that it reads replaced by what `replace` gives for its name."
function map_globals(replace::Function, statement::Any)::Any
    name = global_name(statement)
    name === nothing || return replace(name)
    statement isa Core.ReturnNode && return Core.ReturnNode(map_globals(replace, statement.val))
    statement isa Core.GotoIfNot && return Core.GotoIfNot(map_globals(replace, statement.cond), statement.dest)
    statement isa Expr && statement.head in (:call, :new, :splatnew, :(=), :gc_preserve_begin, :foreigncall) ||
        return statement
    parts = Any[statement.head === :(=) && i == 1 ? part : map_globals(replace, part)
                for (i, part) in enumerate(statement.args)]
    return Expr(statement.head, parts...)
end

"Makes the types and functions in `Main`, so that they hash as a plain run's do. Methods only leave their signatures."
function evaluate_declarations(shop::Workshop, code::CodeInfo, names::Vector{Symbol},
                               needs::Vector{Pin})::Vector{Pair{Int,Core.Box}}
    signatures = Pair{Int,Core.Box}[]
    resolve = name::Symbol -> name in names ? GlobalRef(Main, name) : QuoteNode(need!(shop, needs, name))
    for (position, statement) in enumerate(code.code)
        if is_method(statement)
            push!(signatures, position => Core.Box())
            statement = Expr(:call, QuoteNode(setfield!), QuoteNode(last(signatures).second), 1,
                             (statement::Expr).args[2])
        end
        statement = code.code[position] = map_globals(resolve, statement)
        inner = right_side(statement)
        builtin(inner) === :getproperty && ((inner::Expr).args[1] = QuoteNode(constant_property))
        builtin(inner) === :_defaultctors &&
            splice!((inner::Expr).args, 1, Any[QuoteNode(default_constructors), shop.image])
    end
    Core.eval(Main, Expr(:thunk, code))
    return signatures
end

function constant_property(of::Any, name::Symbol)::Any
    of isa Module && of !== Main && is_constant(of, name) && return read_global(of, name)
    of isa Module && throw(Unmovable("its signature reads `$of.$name`"))
    return of isa NamedTuple || of isa Type ? getfield(of, name) : throw(Unmovable("its signature is computed"))
end

function default_constructors(image::Module, type::Any, place::LineNumberNode)::Nothing
    set_home!(type_name(type), image)
    @static HAS_BINDING_WORLDS && invokelatest(Core._defaultctors, type, place)
    return set_home!(type_name(type), Main)
end

"The value of a constant that a declaration reads."
function need!(shop::Workshop, needs::Vector{Pin}, name::Symbol)::Any
    pin = pin_for(shop, name)
    is_known = pin.slot === nothing && !(pin.expected isa Union{Variable,GlobalRef})
    is_known || throw(Unmovable("its declaration reads `$name`, which is only known when the script runs"))
    push!(needs, pin)
    return pin.expected
end

"What cached code may assume of the global `name`."
function pin_for(shop::Workshop, name::Symbol)::Pin
    haskey(shop.provided, name) && return Pin(name, shop.provided[name], nothing, false)
    kind, term = get(shop.globals, name, (:imported, 0))
    value = kind === :imported ? meaning(name) : decode!(shop.values, term)
    value === Main && throw(Unmovable("it names `Main`"))
    (kind === :variable || kind === :imported && value === Unbound()) && return Pin(name, Variable(Any), nothing, false)
    kind === :typed && throw(Unmovable("it uses the typed global `$name`"))
    value === Unbound() && throw(Unmovable("it uses `$name`, which is not cached"))
    kind === :instance || return Pin(name, value, nothing, kind === :value && !(value isa Union{Type,Function,Module}))
    if !haskey(shop.slots, name)
        slot = Symbol("#slot#", name)
        Core.eval(shop.image, Expr(:global, Expr(:(::), slot, QuoteNode(value))))
        shop.slots[name] = GlobalRef(shop.image, slot)
    end
    return Pin(name, value, shop.slots[name], true)
end

"Defines the methods of every draft. It comes last, because a body may name what the script defines further down."
function define_methods!(shop::Workshop)::Nothing
    for draft in shop.drafts, cached in draft.unit.methods
        body = (draft.code.code[cached.position]::Expr).args[3]::CodeInfo
        cached.key = key_of(shop, cached.signature[1])
        for statement in body.code
            map_globals(name::Symbol -> push!(cached.mentions, name), statement)
        end
        unique!(cached.mentions)
        try
            cached.key === nothing && throw(Unmovable("it adds a method for types that are not the script's own"))
            draft.names_its_module && throw(Unmovable("it names `Main`"))
            method_for(signature_type(cached.signature)) === nothing ||
                throw(Unmovable("it replaces an earlier method"))
            cached.method = define_method(shop.image, cached.signature, pinned_body(shop, body, cached.pins))
            cached.state = PENDING
            filter!(pin -> !(pin.name in draft.names && startswith(String(pin.name), '#')), cached.pins)
        catch problem
            leave!(shop, draft.unit.origin, problem isa Unmovable ? problem.reason :
                   "Julia does not take it in an image")
        end
    end
    return nothing
end

signature_type(signature::SimpleVector)::Any =
    foldr(UnionAll, collect(Any, signature[2]); init = Core.apply_type(Tuple, signature[1]...))

"The name of a type or function of the script that is part of every value of `type`."
function key_of(shop::Workshop, type::Any)::Union{Symbol,Nothing}
    type isa TypeVar && return key_of(shop, type.ub)
    type isa UnionAll && return key_of(shop, type.body)
    type isa DataType && return haskey(shop.keys, type.name) ? shop.keys[type.name] : key_of(shop, type.parameters)
    type isa SimpleVector || return nothing
    for part in type
        key = key_of(shop, part)
        key === nothing || return key
    end
    return nothing
end

"A method's body with the constants that it reads put in. Variables are still those of `Main`."
function pinned_body(shop::Workshop, body::CodeInfo, pins::Vector{Pin})::CodeInfo
    digest(body).has_object && throw(Unmovable("a macro puts a mutable object in it"))
    function resolve(name::Symbol)::Any
        pin = pin_for(shop, name)
        any(it -> it.name === name, pins) || push!(pins, pin)
        pin.slot === nothing || return pin.slot
        pin.expected isa Variable && return variable_reference(name)
        return pin.expected isa GlobalRef ? pin.expected : QuoteNode(pin.expected)
    end
    body = copy(body)
    for (position, statement) in enumerate(body.code)
        check_movable(statement)
        if is_global_declaration(statement)
            name = global_name((statement::Expr).args[1])
            name isa Symbol && global_name(resolve(name)) === name ||
                throw(Unmovable("it assigns a global that is not a plain variable"))
            body.code[position] = nothing
        else
            body.code[position] = through_cells(map_globals(resolve, statement))
        end
    end
    return body
end

function check_movable(statement::Any)::Nothing
    statement isa Core.ReturnNode && return check_movable(statement.val)
    statement = right_side(statement)
    statement isa Expr || return nothing
    head, parts = statement.head, statement.args
    head === :meta && !isempty(parts) && parts[1] in (:generated, :generated_only) &&
        throw(Unmovable("it is `@generated`"))
    asks = builtin(statement) === :isdefinedglobal || head === :isdefined && global_name(parts[1]) !== nothing
    asks && throw(Unmovable("it asks whether a global is defined"))
    head in (:cfunction, :opaque_closure_method, :method, :thunk, :toplevel, :const) &&
        throw(Unmovable("it holds a `$head` expression"))
    head === :foreigncall && foreach(part -> map_globals(_ -> throw(Unmovable("it has a `ccall`")), part), parts[1:3])
    return nothing
end

function variable_reference(name::Symbol)::GlobalRef
    # Julia 1.10 would take a variable named `count` for the function, and cannot save code for one that is declared.
    HAS_BINDING_WORLDS || meaning(name) === Unbound() || throw(Unmovable("the variable `$name` hides an imported name"))
    return GlobalRef(Main, name)
end

"""
A variable of `Main` that the compiler cannot see.

Since Julia 1.12, declaring a global discards the code that names it, and the script declares its own on every run.
"""
mutable struct Cell
    name::Symbol
    binding::Union{Core.Binding,Nothing}
end

function read_cell(cell::Cell)::Any
    binding = cell.binding
    binding !== nothing && isdefined(binding, :value, :acquire) && return getfield(binding, :value, :acquire)
    cell.binding = convert(Core.Binding, GlobalRef(Main, cell.name))
    return getglobal(Main, cell.name)
end

write_cell(cell::Cell, value::Any)::Any = setglobal!(Main, cell.name, value)

function through_cells(statement::Any)::Any
    if isexpr(statement, :(=))
        target, value = (statement::Expr).args
        return Expr(:(=), target isa Symbol ? GlobalRef(Main, target) : target, through_cells(value))
    end
    HAS_BINDING_WORLDS || return statement
    name = global_name(statement)
    name === nothing || return Expr(:call, QuoteNode(read_cell), Cell(name, nothing))
    builtin(statement) in (:get_binding_type, :setglobal!) || return statement
    parts = (statement::Expr).args
    parts[2] === Main && parts[3] isa QuoteNode || return statement
    return length(parts) == 3 ? QuoteNode(Any) :
        Expr(:call, QuoteNode(write_cell), Cell((parts[3]::QuoteNode).value, nothing), parts[4])
end
