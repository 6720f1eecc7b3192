# `julia -L load.jl SCRIPT` runs SCRIPT with the cache in this folder.
# Every name is qualified, because on Julia 1.10 using one here would keep the script from defining it.
try
    local folder = Base.dirname(Base.source_path())
    Base.invokelatest(Core.getglobal(Base.include(Base.Main, Base.joinpath(folder, "runtime.jl")), :start), folder)
catch
    Core.print(Core.stderr,
               "jlat: the cache is damaged or was made for another Julia, so it is not used; run `jlat cache` again\n")
end
