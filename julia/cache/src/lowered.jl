# Questions about statements after Julia has expanded their macros and lowered them.

is_thunk(code::Any)::Bool = isexpr(code, :thunk)
code_of(lowered::Any)::CodeInfo = (lowered::Expr).args[1]
is_method(statement::Any)::Bool = isexpr(statement, :method, 3)
is_closure_method(statement::Any)::Bool = is_method(statement) && (statement::Expr).args[1] === false
is_global_declaration(statement::Any)::Bool = isexpr(statement, :global) || isexpr(statement, :globaldecl)

"The name, if `code` is a global of `Main`."
function global_name(code::Any)::Union{Symbol,Nothing}
    code isa GlobalRef && code.mod === Main && return code.name
    return code isa Symbol ? code : nothing
end

"The name of the function of `Core` or `Base` that lowering itself has put in a call."
function builtin(statement::Any)::Union{Symbol,Nothing}
    isexpr(statement, :call) || return nothing
    callee = (statement::Expr).args[1]
    return callee isa GlobalRef && (callee.mod === Core || callee.mod === Base) ? callee.name : nothing
end

right_side(statement::Any)::Any = isexpr(statement, :(=)) ? (statement::Expr).args[2] : statement

"The types that a thunk declares, in order, and its functions too if `functions` is set."
function declared!(found::Vector{Symbol}, code::CodeInfo, functions::Bool)::Vector{Symbol}
    for statement in code.code
        statement = right_side(statement)
        name = nothing
        if is_thunk(statement)
            declared!(found, code_of(statement), functions)
        elseif builtin(statement) in (:_structtype, :_abstracttype, :_primitivetype)
            name = ((statement::Expr).args[3]::QuoteNode).value::Symbol
        elseif functions && isexpr(statement, :method, 1)
            name = global_name((statement::Expr).args[1])
        end
        name === nothing || name in found || push!(found, name)
    end
    return found
end

"Whether `statement` declares the type of a closure."
is_closure_type(statement::Any)::Bool = is_thunk(statement) && !isempty(declared!(Symbol[], code_of(statement), false))

"The names of all that a statement can leave to an image: its definitions, or else only its closures."
function provided_names(code::CodeInfo, is_definition::Bool)::Vector{Symbol}
    is_definition && return declared!(Symbol[], code, true)
    found = Symbol[]
    for statement in code.code
        is_closure_type(statement) && declared!(found, code_of(statement), false)
    end
    return found
end

"A fingerprint of lowered code, with its lines, that is the same in every process."
mutable struct Digest
    value::UInt
    "Whether a macro has left an object in the code whose state or identity could matter."
    has_object::Bool
end

digest(code::CodeInfo)::Digest = absorb!(Digest(0, false), code, false)

function mix!(digest::Digest, item::Any)::Digest
    digest.value = hash(objectid(item), bitrotate(digest.value, 23) * 0x9e3779b97f4a7c15)
    return digest
end

"Mixes `item` into the digest. `may_have_arrays` is set inside values whose arrays never change."
function absorb!(digest::Digest, item::Any, may_have_arrays::Bool)::Digest
    item isa Symbol && return mix!(digest, steady(item))
    item isa Module && return mix!(mix!(digest, nameof(item)), nameof(Base.moduleroot(item)))
    item isa GlobalRef && return absorb!(absorb!(digest, item.mod, false), item.name, false)
    item isa Regex && return mix!(mix!(mix!(digest, item.pattern), item.compile_options), item.match_options)
    item isa Ptr && (digest.has_object = true)
    (item isa String || item isa Type || isprimitivetype(typeof(item))) && return mix!(digest, item)
    mix!(digest, typeof(item))
    if item isa Expr
        absorb_all!(mix!(digest, item.head), item.args, false)
    elseif item isa CodeInfo
        absorb_all!(digest, item.code, false)
        # Lowering numbers its own variables as it goes.
        absorb_all!(digest, Any[name for name in item.slotnames if !startswith(String(name), '#')], false)
        for field in 1:nfields(item)
            fieldname(CodeInfo, field) in (:code, :slotnames) || absorb_field!(digest, item, field, true)
        end
    elseif item isa SimpleVector
        absorb_all!(digest, collect(Any, item), may_have_arrays)
    elseif item isa Vector && may_have_arrays
        absorb_array!(digest, item)
    elseif ismutable(item) && typeof(item).name.name !== :DebugInfo
        digest.has_object |= !is_in_image(item)
    else
        is_format = typeof(item).name.name === :Format && nameof(typeof(item).name.module) === :Printf
        for field in 1:nfields(item)
            absorb_field!(digest, item, field, may_have_arrays || is_format)
        end
    end
    return digest
end

absorb_field!(digest::Digest, item::Any, field::Int, may_have_arrays::Bool)::Digest =
    isdefined(item, field) ? absorb!(digest, getfield(item, field), may_have_arrays) : digest

function absorb_all!(digest::Digest, items::List, may_have_arrays::Bool)::Digest
    for item in items
        absorb!(digest, item, may_have_arrays)
    end
    return mix!(digest, length(items))
end

# The builtin reads any kind of array without a method being compiled for it.
absorb_array!(digest::Digest, items::Any)::Digest =
    absorb_all!(digest, Core._apply_iterate(iterate, Core._expr, (:list,), items).args, true)
