# Precompiles the recorder's entry points. Each line also covers the callees whose argument types can be inferred.

precompile(__init__, ())
precompile(record_process, (String, Float64, SimpleVector))
precompile(route, (SimpleVector,))
precompile(stop, ())
precompile(stop_at_exit, ())
precompile(end_rehearsal, ())
precompile(method_defined, (Any,))
precompile(backtrace_of_call, (Any,))
precompile(names, (Module,))
precompile(Base.isexported, (Module, Symbol))
precompile(isconst, (Module, Symbol))
precompile(start_session, (String,))
for code in Any[CodeInfo, MethodInstance, Nothing]
    precompile(Base.StackTraces.StackFrame, (Symbol, Symbol, Int32, code, Bool, Bool, Int))
end

# The copy that `jlat profile` uses lacks this file, since its user waits for the image and has no use for `@jlat`.
isfile(joinpath(@__DIR__, "session", "precompiled.jl")) && include("session/precompiled.jl")
