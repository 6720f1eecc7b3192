"""
Records what a script compiles, builds package images from that, and uses them when the script runs again.

The script always runs from its own text, in `Main`. An image only supplies definitions that equal the ones which the
script is about to make, and the code that was compiled for them.
"""
module JlatCache

# Each method is compiled once, ahead of time, so that none of this is compiled while a script runs.
@nospecialize
Base.Experimental.@max_methods 1

include("internals.jl")
include("storage.jl")
include("terms.jl")
include("syntax.jl")
include("lowered.jl")
include("following.jl")
include("layers.jl")

include("recording.jl")

include("definitions.jl")
include("building.jl")

include("guards.jl")
include("running.jl")

for name in names(@__MODULE__; all = true), method in methods(getglobal(@__MODULE__, name))
    method.module === (@__MODULE__) && precompile(method.sig)
end
# The parser is called through methods that only a real call finds.
FOLLOWING.world, FOLLOWING.parser = world(), Core._parse
append!(PARSER_CODE, inferred_for_image(PARSER, Any["0", "none", 1, 0, :statement]))

end
