# SnoopCompile's way to what `jlat profile` reports: a flamegraph, the costly methods and the lines behind them.
using SnoopCompileCore
inference = @snoop_inference include(abspath(ARGS[1]))

using SnoopCompile
flamegraph(inference)
foreach(println, last(accumulate_by_source(flatten(inference)), 10))
foreach(println, last(accumulate_by_source(inference_triggers(inference)), 10))
