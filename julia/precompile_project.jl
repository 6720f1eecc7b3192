# Precompiles the active project. `Pkg.precompile()` itself would first reach for the registry.
if isdefined(Base, :Precompilation)
    Base.Precompilation.precompilepkgs()
else
    import Pkg
    Pkg.precompile(Pkg.Types.Context())
end
