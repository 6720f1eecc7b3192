# Evaluates a package as Julia's precompiling child does, and leaves before a cache is written.
# ARGS holds its source file and its UUID in hexadecimal.
let uuid = convert(NTuple{2,UInt64}, Base.UUID(parse(UInt128, pop!(ARGS); base=16)))
    ccall(:jl_set_module_uuid, Cvoid, (Any, NTuple{2,UInt64}), Base.__toplevel__, uuid)
end
Base.include(Base.__toplevel__, pop!(ARGS))
flush(stdout)
flush(stderr)
ccall(:exit, Cvoid, (Cint,), 0)
