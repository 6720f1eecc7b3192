# Reads Julia's logs of invalidated code: flat lists with the victims (invalidated instances) before their cause.

"One of `Cause`, and the id of its method or of its binding's name."
struct Reason
    kind::Int
    subject::Number64
end

const UNKNOWN_REASON = Reason(Cause.UNKNOWN, NONE)

"An instance, and its depth in the tree of victims."
const Victim = NTuple{2,Number64}

struct Invalidations
    logs::Vector{Any}
    read::Vector{Int}
    "Why each victim so far was invalidated. Cached code that calls one is rejected for the same reason, however much later."
    reasons::Table
end

Invalidations() = Invalidations(Any[], Int[], Table())

"From Julia 1.12 on, cached code that is rejected as it loads has a log of its own."
function set_load_log(log::Union{Nothing,Vector{Any}})::Nothing
    @static if VERSION >= v"1.12"
        home = isdefined(Base, :ReinferUtils) ? getglobal(Base, :ReinferUtils) : @binding Base.StaticData
        setfield!((@binding home._jl_debug_method_invalidation), 1, log)
    end
    return nothing
end

function start_invalidations(state::Invalidations)::Nothing
    # A package's methods invalidate code before its own code is checked, so this log is read first.
    push!(state.logs, (@runtime ccall(:jl_debug_method_invalidation, Any, (Cint,), 1))::Vector{Any})
    VERSION >= v"1.12" && set_load_log(push!(state.logs, Any[])[end]::Vector{Any})
    for log::Vector{Any} in state.logs
        push!(state.read, length(log))
    end
end

function stop_invalidations(state::Invalidations)::Nothing
    isempty(state.logs) || @runtime ccall(:jl_debug_method_invalidation, Any, (Cint,), 0)
    length(state.logs) > 1 && set_load_log(nothing)
    return nothing
end

function write_invalidations(recorder::Recorder, state::Invalidations, at::Number64)::Nothing
    for index in eachindex(state.read)
        log = state.logs[index]::Vector{Any}
        state.read[index] < length(log) && (state.read[index] = read_groups(recorder, state, log, state.read[index], at))
    end
end

says(tag::Any, text::String)::Bool = tag isa String && tag == text

victim_id(recorder::Recorder, code::Any)::Number64 =
    code isa MethodInstance || code isa CodeInstance ? instance_id(recorder, instance_of(code)) : NONE

"Reads the entries after `read`, and returns where the last whole group ends."
function read_groups(recorder::Recorder, state::Invalidations, log::Vector{Any}, read::Int, at::Number64)::Int
    victims, rejected, whole = Victim[], Rejected(), read
    while read + 2 <= length(log)
        subject, tag, left = log[read + 1], log[read + 2], length(log) - read
        if left >= 4 && (says(tag, "insert_backedges_callee") || says(tag, "method_globalref"))
            reason = says(tag, "method_globalref") ? Reason(Cause.BINDING, NONE) : reason_on_load(recorder, subject, log[read + 4])
            add_reason(recorder, rejected, log[read + 3], reason)
            read += 4
        elseif left >= 3 && says(tag, "verify_methods")
            add_caller(recorder, rejected, subject, log[read + 3])
            read += 3
        elseif subject isa MethodInstance && (tag isa Int32 || tag isa String)
            # A string tag marks a superseded instance, a dropped dispatch cache entry, or a changed binding's reader.
            is_victim = tag isa Int32 || says(tag, "jl_maybe_log_binding_invalidation")
            is_victim && push!(victims, (instance_id(recorder, subject), tag isa Int32 ? Number64(tag) : Number64(0)))
            read += 2
        elseif tag isa String
            write_victims(recorder, state, reason_in_session(recorder, subject, tag), false, victims, at)
            empty!(victims)
            read += 2
        else
            # This entry is the signature of a call that gained a matching method, which is not recorded.
            read += 1
        end
        isempty(victims) && (whole = read)
    end
    write_rejected(recorder, state, rejected, at)
    return whole
end

function reason_in_session(recorder::Recorder, subject::Any, tag::String)::Reason
    subject isa Method || return nameof(typeof(subject)) === :BindingPartition ? Reason(Cause.BINDING, NONE) : UNKNOWN_REASON
    return Reason(tag == "jl_method_table_disable" ? Cause.REMOVED : Cause.INSERTED, method_id(recorder, subject))
end

function reason_on_load(recorder::Recorder, subject::Any, matches::Any)::Reason
    matches isa Vector{Any} && !isempty(matches) && (matches = matches[1])
    matches isa Method && return Reason(Cause.INSERTED, method_id(recorder, matches))
    subject isa Method && return Reason(Cause.INSERTED, method_id(recorder, subject))
    nameof(typeof(subject)) === :Binding || return UNKNOWN_REASON
    return Reason(Cause.BINDING, name_id(recorder, ((@field subject.globalref)::GlobalRef).name))
end

function write_victims(recorder::Recorder, state::Invalidations, reason::Reason, on_load::Bool, victims::Vector{Victim}, at::Number64)::Nothing
    isempty(victims) && return nothing
    writer = recorder.writer
    @put writer Tag.INVALIDATION at reason.kind
    reason.kind == Cause.BINDING && put(writer, Maybe(reason.subject))
    reason.kind < Cause.BINDING && put(writer, reason.subject)
    @put writer on_load length(victims)
    for (victim, depth) in victims
        state.reasons[victim] = reason
        @put writer victim depth
    end
    end_record(writer)
end

"""
Cached package code that was rejected as it loaded. Each entry of the log names the one that it follows from.

A key is an instance's id, or the negative position of a reason, less one. Up to Julia 1.11 the log numbers the calls
that changed instead of naming an instance, afresh in each package.
"""
struct Rejected
    reasons::Vector{Any}
    roots::Vector{Number64}
    numbered::Ids
    "The keys of `callers`, callees before their callers."
    callees::Vector{Number64}
    callers::Table
end

Rejected() = Rejected(Any[], Number64[], Ids(), Number64[], Table())

call_number(key::Any)::Number64 = key isa Int32 ? key : key isa Int64 ? key : key isa UInt64 ? key % Number64 : NONE

function add_reason(recorder::Recorder, rejected::Rejected, key::Any, reason::Reason)::Nothing
    root = call_number(key) == NONE ? victim_id(recorder, key) : rejected.numbered[call_number(key)] = -2 - length(rejected.roots)
    (root == NONE || root in rejected.roots) && return nothing
    push!(rejected.roots, root)
    push!(rejected.reasons, reason)
    return nothing
end

function add_caller(recorder::Recorder, rejected::Rejected, caller::Any, callee::Any)::Nothing
    victim = victim_id(recorder, caller)
    key = call_number(callee) == NONE ? victim_id(recorder, callee) : get(rejected.numbered, call_number(callee), NONE)
    # Code that is rejected for a call of its own is logged as its own callee.
    (victim == NONE || key == NONE || key == victim) && return nothing
    push!(rejected.callees, key)
    push!(get!(rejected.callers, key, Number64[])::Vector{Number64}, victim)
    return nothing
end

function write_rejected(recorder::Recorder, state::Invalidations, rejected::Rejected, at::Number64)::Nothing
    for index in eachindex(rejected.roots)
        root, reason = rejected.roots[index], rejected.reasons[index]::Reason
        write_victims(recorder, state, reason, true, take_callers(rejected, root, root >= 0), at)
    end
    for callee in rejected.callees
        write_victims(recorder, state, get(state.reasons, callee, UNKNOWN_REASON)::Reason, true, take_callers(rejected, callee, false), at)
    end
end

"Takes out the victims that follow from `root`, in pre-order."
function take_callers(rejected::Rejected, root::Number64, with_root::Bool)::Vector{Victim}
    victims, pending = Victim[], Victim[(root, with_root ? 0 : -1)]
    while !isempty(pending)
        key, depth = pop!(pending)
        depth >= 0 && push!(victims, (key, depth))
        for caller in pop!(rejected.callers, key, Number64[])::Vector{Number64}
            push!(pending, (caller, depth + 1))
        end
    end
    return victims
end
