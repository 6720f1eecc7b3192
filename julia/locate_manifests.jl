# Prints the depots. Then, for each package's project file in ARGS, the manifest that has its dependencies, if any does.
print("\0", join(abspath.(DEPOT_PATH), Sys.iswindows() ? ';' : ':'), "\0")
for file in ARGS
    located = Base.locate_package_env(Base.project_file_name_uuid(file, ""))
    # A script that activates its project by itself finds packages that this process does not.
    project = located === nothing ? file : Base.env_project_file(located[2])
    print(something(project isa String ? Base.project_file_manifest_path(project) : nothing, ""), "\0")
end
