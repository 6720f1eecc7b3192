# The least of SnoopCompile's workflow that answers what `jlat profile` does: a flamegraph and the costly methods.
using SnoopCompileCore
inference = @snoop_inference include(abspath(ARGS[1]))

using SnoopCompile
flamegraph(inference)
foreach(println, last(accumulate_by_source(SnoopCompile.flatten(inference)), 10))
