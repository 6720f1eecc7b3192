# Evaluates to the module JLat from its image in `folder`, and leaves the user's environment and `Main` as they were.
package = Base.PkgId(Base.UUID("f8df2583-67f0-43a5-bf32-7b51b080c27c"), "JLat")
load_path, depots = copy(LOAD_PATH), copy(DEPOT_PATH)
# The load is marked as not top-level, or Distributed would load the package on every worker too.
is_toplevel = isdefined(Base, :toplevel_load) ? Base.toplevel_load : Ref(true)
try
    is_toplevel[] = false
    push!(empty!(LOAD_PATH), folder)
    push!(empty!(DEPOT_PATH), folder)
    # `require` would build it too, but first compile the machinery for building many packages at once.
    is_due = builds && isdefined(Base, :isprecompiled) && !Base.isprecompiled(package)
    is_due && Base.JLOptions().use_compiled_modules == 1 && Base.compilecache(package)
    Base.require(package)
finally
    is_toplevel[] = true
    append!(empty!(LOAD_PATH), load_path)
    append!(empty!(DEPOT_PATH), depots)
end
