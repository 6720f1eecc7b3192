# Prints the packages of the active project that `using` would have to precompile first, one on each line.
function print_stale(project::Dict{String,Any})
    names = String[name for name in keys(get(Dict{String,Any}, project, "deps"))]
    haskey(project, "name") && push!(names, project["name"])
    for name in names
        id = Base.identify_package(name)
        is_installed = id !== nothing && !Base.in_sysimage(id) && Base.locate_package(id) !== nothing
        is_installed && !Base.isprecompiled(id) && println("stale ", name)
    end
end

let path = Base.active_project()
    if Base.JLOptions().use_compiled_modules != 0 && path !== nothing && isfile(path)
        print_stale(Base.parsed_toml(path))
    end
end
