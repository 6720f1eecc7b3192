"""
Records what Julia compiles, from inside any Julia from 1.9 on. `@jlat expression` profiles one expression.

It only records. The `jlat` program analyses what it writes.
"""
module JLat

export @jlat

# This package is compiled while its user waits, and none of it is hot enough to gain from optimisation.
Base.Experimental.@optlevel 0

# The recorder runs inside the compiler, so it must never need compiling itself. Each method therefore has one
# specialization, and no closure or tuple holds a value whose type is not known beforehand.
@nospecialize

using Core: CodeInfo, CodeInstance, MethodInstance, SimpleVector, TypeName

include("internals.jl")

include("capture/format.jl")
include("capture/recorder.jl")
include("capture/types.jl")
include("capture/layouts.jl")
include("capture/methods.jl")
include("capture/stacks.jl")

include("probes/tree.jl")
include(VERSION >= v"1.12" ? "probes/recorded_times.jl" : "probes/timers.jl")
include("probes/native.jl")
include("probes/entries.jl")
include("probes/imports.jl")
include("probes/parsing.jl")
include("probes/definitions.jl")
include("probes/invalidations.jl")
include("probes/test_sets.jl")

include("recording.jl")

@specialize

include("session/repl.jl")
include("session/cluster.jl")
include("session/program.jl")
include("session/macro.jl")

include("precompiled.jl")

end
