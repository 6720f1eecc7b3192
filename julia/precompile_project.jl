# Precompiles the active project. `Pkg.precompile()` itself would first reach for the registry.
if Base.project_file_manifest_path(Base.active_project()) === nothing
    println(stderr, "ERROR: this project has no manifest, so Julia precompiles nothing; run `Pkg.instantiate()` in it")
    exit(1)
elseif isdefined(Base, :Precompilation)
    Base.Precompilation.precompilepkgs()
else
    import Pkg
    Pkg.precompile(Pkg.Types.Context())
end
