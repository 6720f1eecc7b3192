# Prints the name and the source file of each package in ARGS that the project can load by name.
print("\0")
for name in ARGS
    id = Base.identify_package(name)
    source = id === nothing ? nothing : Base.locate_package(id)
    source === nothing || print(name, "\0", source, "\0")
end
