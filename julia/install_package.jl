# Copies JLat from the folder ARGS[1] into the depot, adds it to the active environment, and prints that one's path.
import Pkg

const home = joinpath(mkpath(joinpath(DEPOT_PATH[1], "jlat")), "JLat")
cp(ARGS[1], home; force=true)
# JLat has no dependencies, so no registry has to be fetched or brought up to date.
Pkg.offline(true)
empty!(Pkg.Registry.DEFAULT_REGISTRIES)
Pkg.develop(; path=home, preserve=Pkg.PRESERVE_ALL, io=devnull)
Base.compilecache(Base.identify_package("JLat"))
print(Base.active_project())
