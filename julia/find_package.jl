# Says where the depots, the active project, the system image and a named package are. NUL bytes part the answers.
id = isempty(ARGS) ? nothing : Base.identify_package(ARGS[1])
source = id === nothing || Base.in_sysimage(id) ? nothing : Base.locate_package(id)
print("\0", join(abspath.(DEPOT_PATH), Sys.iswindows() ? ';' : ':'), "\0", something(Base.active_project(), ""), "\0")
print(unsafe_string(Base.JLOptions().image_file), "\0")
print(something(source, ""), "\0", source === nothing ? "0" : string(UInt128(something(id.uuid, 0)); base=16), "\0")
