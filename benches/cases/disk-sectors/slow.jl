const SECTOR_BYTES = 1536

struct Sector
    number::Int
    bytes::NTuple{SECTOR_BYTES,UInt8}
end

function format_sector(number::Int)
    return Sector(number, ntuple(i -> (31i + number) % UInt8, Val(SECTOR_BYTES)))
end

function scramble(sector::Sector, key::Sector)
    return Sector(sector.number, ntuple(i -> sector.bytes[i] ⊻ key.bytes[end+1-i], Val(SECTOR_BYTES)))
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
