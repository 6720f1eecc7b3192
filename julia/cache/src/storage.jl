# Saves and loads nested lists. Serialization cannot be used, because loading it would change what a script has loaded.

const List = Vector{Any}

function write_item(io::IOBuffer, item::Any)::Nothing
    if item isa Int
        write(io, 0x00, item)
    elseif item isa String || item isa Symbol
        text = String(item)
        write(io, item isa String ? 0x01 : 0x02, sizeof(text), text)
    else
        write(io, 0x03, length(item::List))
        for part in item::List
            write_item(io, part)
        end
    end
    return nothing
end

function read_item(io::IOBuffer)::Any
    kind, number = read(io, UInt8), read(io, Int)
    kind == 0x00 && return number
    kind == 0x03 && return Any[read_item(io) for _ in 1:number]
    text = String(read(io, number))
    return kind == 0x01 ? text : Symbol(text)
end

function save(path::String, list::List)::Nothing
    io = IOBuffer()
    write_item(io, list)
    text = String(take!(io))
    write(path, text, Base._crc32c(text))
    return nothing
end

function load(path::String)::List
    bytes = read(path)
    length(bytes) > 4 && Base._crc32c(bytes[1:end-4]) == read(IOBuffer(bytes[end-3:end]), UInt32) ||
        error(path, " is damaged")
    return read_item(IOBuffer(bytes))
end

stored(id::PkgId)::String = Base.binpack(id)
package_id(text::String)::PkgId = Base.binunpack(text)
