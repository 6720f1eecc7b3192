# Precompiles the package in ARGS. Prints the seconds, the bytes of its cache, and the packages that it loads.
let id = Base.identify_package(ARGS[1])
    # The time of a dependency's own precompilation must not count.
    for name in keys(get(Dict{String,Any}, Base.parsed_toml(ARGS[2]), "deps"))
        Base.require(Base.identify_package(id, name))
    end
    started = time()
    files = Base.compilecache(id)
    seconds = time() - started
    files isa Tuple || error(ARGS[1], " turns precompilation off with `__precompile__(false)`")
    bytes = sum(file === nothing ? 0 : filesize(file) for file in files)
    print("\0", seconds, "\0", bytes, "\0")
    for (dependency, _) in Base.parse_cache_header(files[1])[3]
        print(dependency.name, "\0")
    end
end
