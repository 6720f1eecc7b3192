using Base64, CRC32c, SHA, Serialization, UUIDs

struct Entry
    name::String
    size::Int
    digest::String
end

function scan(folder::String)
    return [Entry(name, filesize(joinpath(folder, name)), bytes2hex(open(sha256, joinpath(folder, name)))) for name in readdir(folder)]
end

mktempdir() do folder
    for k in 1:3
        write(joinpath(folder, "note$k.txt"), "line $k\n"^k)
    end
    buffer = IOBuffer()
    serialize(buffer, scan(folder))
    for entry in deserialize(seekstart(buffer))
        println(entry.name, " ", entry.size, " ", first(entry.digest, 12), " ", crc32c(entry.name))
    end
end
println(base64encode("backup complete"), " ", uuid5(UUID(UInt128(1)), "backup"))
