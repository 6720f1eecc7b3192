# All that reaches into Julia's runtime, and so all that differs between its versions.

using Base: PkgId, UUID
using Core: CodeInfo, CodeInstance, MethodInstance, SimpleVector

const HAS_BINDING_WORLDS = VERSION >= v"1.12-"
const CALL_IN_WORLD = HAS_BINDING_WORLDS ? Core.invoke_in_world : Core._call_in_world
const NATIVE_FLAGS = hasfield(CodeInstance, :specsigflags) ? :specsigflags : :isspecsig

world()::UInt = Base.get_world_counter()

"A name that `Main` does not know, or only as a declared variable without a value."
struct Unbound end

"A variable of `Main` that is not constant."
struct Variable
    type::Any
end

"Whether `Main` has defined or explicitly imported `name`. On Julia 1.10, using an exported name imports it too."
function is_taken(name::Symbol)::Bool
    @static if HAS_BINDING_WORLDS
        kind = Base.binding_kind(Base.lookup_binding_partition(world(), GlobalRef(Main, name)))
        return !Base.is_some_implicit(kind) && kind != Base.PARTITION_KIND_DECLARED
    else
        return Base.isbindingresolved(Main, name)
    end
end

# This code runs in the world in which it was loaded, where Julia 1.12 does not see later globals.
has_global(from::Module, name::Symbol)::Bool = invokelatest(isdefined, from, name)
read_global(from::Module, name::Symbol)::Any = invokelatest(getglobal, from, name)
is_constant(from::Module, name::Symbol)::Bool =
    HAS_BINDING_WORLDS ? invokelatest(is_constant_here, from, name) : isconst(from, name)
owner(from::Module, name::Symbol)::Module =
    HAS_BINDING_WORLDS ? invokelatest(owner_here, from, name) : owner_here(from, name)
is_constant_here(from::Module, name::Symbol)::Bool = isconst(from, name)
owner_here(from::Module, name::Symbol)::Module = Base.binding_module(from, name)

"""
What `name` means in `Main` now: a constant's value, a `Variable`, an imported variable's `GlobalRef`, or `Unbound()`.

On Julia 1.10 a lookup would import the name for good, and the script could no longer define it. This one does not.
"""
function meaning(name::Symbol)::Any
    (HAS_BINDING_WORLDS || is_taken(name)) && return meaning_in(Main, name)
    found = Unbound()
    for used in ccall(:jl_module_usings, Any, (Any,), Main)::Vector{Any}
        Base.isexported(used::Module, name) || continue
        offered = meaning_in(used::Module, name)
        offered === Unbound() && continue
        found === Unbound() || found === offered || return Unbound()
        found = offered
    end
    return found
end

function meaning_in(from::Module, name::Symbol)::Any
    if !has_global(from, name)
        type = from === Main && is_taken(name) ? invokelatest(Core.get_binding_type, Main, name) : Any
        return type === Any ? Unbound() : Variable(type)
    end
    is_constant(from, name) && return read_global(from, name)
    home = owner(from, name)
    return home === Main ? Variable(invokelatest(Core.get_binding_type, Main, name)) : GlobalRef(home, name)
end

function bind_constant(into::Module, name::Symbol, value::Any)::Nothing
    @static if HAS_BINDING_WORLDS
        Core.eval(into, Expr(:const, name, QuoteNode(value)))
    else
        ccall(:jl_set_const, Cvoid, (Any, Any, Any), into, name, value)
    end
    return nothing
end

"Lowers a top-level statement of `Main` as evaluating it would, with the same warnings."
lower(code::Any, place::LineNumberNode)::Any =
    ccall(:jl_expand_with_loc_warn, Any, (Any, Any, Ptr{UInt8}, Cint), code, Main, place.file::Symbol, place.line)

"`signature` is what lowered code passes to a method definition: argument types, type variables and place."
define_method(into::Module, signature::SimpleVector, body::CodeInfo)::Method =
    ccall(:jl_method_def, Any, (Any, Ptr{Cvoid}, Any, Any), signature, C_NULL, copy(body), into)

"The method that is defined for exactly this signature, if any."
function method_for(signature::Any)::Union{Method,Nothing}
    found = ccall(:jl_gf_invoke_lookup, Any, (Any, Any, UInt), signature, nothing, world())
    return found isa Method && found.sig <: signature ? found : nothing
end

address(object::Any)::Ptr{Cvoid} = ccall(:jl_value_ptr, Ptr{Cvoid}, (Any,), object)
field_address(object::Any, field::Symbol)::Ptr{Cvoid} =
    address(object) + fieldoffset(typeof(object), Base.fieldindex(typeof(object), field))

"Types of a script belong to `Main` whenever code runs, but an image only takes the code of types in its own module."
function set_home!(name::Core.TypeName, home::Module)::Nothing
    unsafe_store!(Ptr{Ptr{Cvoid}}(field_address(name, :module)), pointer_from_objref(home))
    return nothing
end

"Where a module keeps the number of its next closure. That field grows by two or three with each one that is lowered."
function closure_counter(of::Module)::Ptr{UInt32}
    probe = Module(:Probe, false, false)
    fields = Ptr{UInt32}(pointer_from_objref(probe))
    before = GC.@preserve probe UInt32[unsafe_load(fields, i) for i in 1:100]
    for _ in 1:7
        Meta.lower(probe, :(() -> 0))
    end
    GC.@preserve probe for i in 1:100
        before[i] <= 1 && unsafe_load(fields, i) in (before[i] + 14, before[i] + 21) &&
            return pointer_from_objref(of) + 4 * (i - 1)
    end
    error("cannot find how this Julia numbers closures")
end

"Has Julia append each code instance to `list` when it has been inferred."
function list_inferred(list::Union{Vector{Any},Nothing})::Nothing
    ccall(:jl_set_newly_inferred, Cvoid, (Any,), list)
    @static HAS_BINDING_WORLDS || setfield!(Core.Compiler.track_newly_inferred, :x, list !== nothing)
    return nothing
end

function codes_of(instance::MethodInstance)::Vector{CodeInstance}
    codes = CodeInstance[]
    code = isdefined(instance, :cache) ? instance.cache : nothing
    while code isa CodeInstance
        push!(codes, code)
        code = isdefined(code, :next) ? code.next : nothing
    end
    return codes
end

is_valid(code::CodeInstance)::Bool = code.max_world == typemax(UInt) && (!HAS_BINDING_WORLDS || code.owner === nothing)
is_native_in_image(code::CodeInstance)::Bool =
    unsafe_load(Ptr{UInt8}(field_address(code, NATIVE_FLAGS))) & 0x04 != 0

"Whether this process made native code for `instance`, and did not take it from an image."
was_compiled(instance::MethodInstance)::Bool =
    any(code -> code.specptr != C_NULL && !is_native_in_image(code), codes_of(instance))

"""
Hides from the build what other images hold for `instance`, if they only inferred it. Returns whether there was any.

Julia would otherwise take the instance for done, leave it out of the new image, and compile it on every run.
"""
function hide_inferred(instance::MethodInstance)::Bool
    codes = filter(is_valid, codes_of(instance))
    !isempty(codes) && all(code -> is_in_image(code) && !is_native_in_image(code), codes) || return false
    for code in codes
        unsafe_store!(Ptr{UInt}(field_address(code, :max_world)), 0)
    end
    return true
end

"The code that the build has made for `instance`."
function new_code(instance::MethodInstance)::Union{CodeInstance,Nothing}
    for code in codes_of(instance)
        is_valid(code) && !is_in_image(code) && return code
    end
    return nothing
end

"Adds loaded code to its instance, which Julia omits to do if another image has inferred the same instance."
function put_in_use(code::CodeInstance)::Nothing
    instance = code.def::MethodInstance
    is_valid(code) && !any(it -> it === code, codes_of(instance)) &&
        ccall(:jl_mi_cache_insert, Cvoid, (Any, Any), instance, code)
    return nothing
end

"Whether a mutable object was loaded from an image. Another image would refer to it, and not copy it."
is_in_image(object::Any)::Bool = unsafe_load(Ptr{UInt}(address(object)), 0) & 0x04 != 0

function all_methods()::Vector{Method}
    found = Method[]
    collect_method = method -> push!(found, method::Method)
    @static if HAS_BINDING_WORLDS
        Base.visit(collect_method, Core.methodtable)
    else
        seen, modules = Base.IdSet{Any}(), Base.loaded_modules_array()
        for from in modules, name in names(from; all = true)
            isdefined(from, name) && !Base.isdeprecated(from, name) || continue
            value = Base.unwrap_unionall(getglobal(from, name))
            part = value isa DataType && isdefined(value.name, :mt) ? value.name.mt : value
            (part isa Module || part isa Core.MethodTable) && !(part in seen) || continue
            push!(seen, part)
            part isa Module ? push!(modules, part) : Base.visit(collect_method, part)
        end
    end
    return found
end

"While it is on, Julia 1.12 saves all that it infers in the image that is being built, whoever owns the method."
function keep_inferred(is_on::Bool)::Nothing
    @static if HAS_BINDING_WORLDS
        is_on ? ccall(:jl_tag_newly_inferred_enable, Cvoid, ()) : ccall(:jl_tag_newly_inferred_disable, Cvoid, ())
    end
    return nothing
end

"Makes a call, and keeps all that Julia 1.12 infers for it in the image that is being built. Returns that code."
function inferred_for_image(callee::Function, arguments::Vector{Any})::Vector{CodeInstance}
    listed = HAS_BINDING_WORLDS ? Base.newly_inferred : CodeInstance[]
    before = length(listed)
    keep_inferred(true)
    callee(arguments...)
    keep_inferred(false)
    return listed[before+1:end]
end

"Makes code of Base's methods valid one world earlier, since runtime.jl may have dated it from this image's loading."
function extend_to_earlier_world(code::CodeInstance)::Nothing
    code.min_world == world() && unsafe_store!(Ptr{UInt}(field_address(code, :min_world)), world() - 1)
    return nothing
end

"Puts `instance` in the image that is being built. Without `native`, only its callers get machine code."
function compile_for_image(instance::MethodInstance, native::Bool)::Nothing
    @static HAS_BINDING_WORLDS || setfield!(instance, :precompiled, true, :monotonic)
    if native
        ccall(:jl_compile_method_instance, Cvoid, (Any, Ptr{Cvoid}, UInt), instance, C_NULL, world())
    else
        compiler_world = unsafe_load(cglobal(:jl_typeinf_world, UInt))
        CALL_IN_WORLD(compiler_world, Core.Compiler.typeinf_type, Core.Compiler.NativeInterpreter(world()),
                      instance.def, instance.specTypes, instance.sparam_vals)
    end
    # Julia 1.10 does not list the methods of Core by itself.
    code = HAS_BINDING_WORLDS || (instance.def::Method).module !== Core ? nothing : new_code(instance)
    code === nothing || ccall(:jl_push_newly_inferred, Cvoid, (Any,), code)
    return nothing
end

"Lets `Main` take definitions while an image is built. They are not saved with it, which is why Julia forbids them."
function open_main(is_open::Bool)::Nothing
    field = fieldoffset(Base.JLOptions, Base.fieldindex(Base.JLOptions, :incremental))
    unsafe_store!(cglobal(:jl_options, Int8) + field, is_open ? 0 : 1)
    return nothing
end

"Loads an image whose dependencies are loaded. Julia checks its checksums, flags, CPU and dependencies."
function load_image(id::PkgId, stem::String)::Module
    library = string(stem, '.', Base.Libc.Libdl.dlext)
    loaded = Base.@lock Base.require_lock Base._tryrequire_from_serialized(id, stem * ".ji", library)
    return loaded isa Module ? loaded : throw(loaded)
end
