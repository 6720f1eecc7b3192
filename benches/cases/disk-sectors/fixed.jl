const SECTOR_BYTES = 1536

struct Sector
    number::Int
    bytes::Vector{UInt8}
end

function format_sector(number::Int)
    return Sector(number, [(31i + number) % UInt8 for i in 1:SECTOR_BYTES])
end

function scramble(sector::Sector, key::Sector)
    return Sector(sector.number, [sector.bytes[i] ⊻ key.bytes[end+1-i] for i in 1:SECTOR_BYTES])
end

function checksum(sector::Sector)
    total = 0
    for byte in sector.bytes
        total = (33total + byte) % 65521
    end
    return total
end

key = format_sector(99)
for number in 1:3
    println("sector ", number, ": ", checksum(scramble(format_sector(number), key)))
end
