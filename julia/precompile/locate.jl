# Prints the depots. Then, for each package in ARGS that the project can load by name: that name, its source file, and
# the manifest that has its dependencies, if there is one.
print("\0", join(abspath.(DEPOT_PATH), Sys.iswindows() ? ';' : ':'), "\0")
for name in ARGS
    id, environment = something(Base.identify_package_env(name), (nothing, nothing))
    source = id === nothing ? nothing : Base.locate_package(id)
    source === nothing && continue
    project = environment === nothing ? nothing : Base.env_project_file(environment)
    manifest = project isa String ? Base.project_file_manifest_path(project) : nothing
    print(name, "\0", source, "\0", something(manifest, ""), "\0")
end
