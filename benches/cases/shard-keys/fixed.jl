function largest_prime(limit::Int)
    best = 2
    for n in 3:2:limit
        divisor = 3
        while divisor * divisor <= n && n % divisor != 0
            divisor += 2
        end
        divisor * divisor > n && (best = n)
    end
    return best
end

const MODULUS = largest_prime(2_000_000)

shard(key::Integer, shards::Int) = Int(key) * 7919 % MODULUS % shards + 1

const KEYS = Integer[true, Int8(17), UInt8(201), Int16(3001), UInt16(40_000), Int32(1_234_567),
                     UInt32(7_654_321), 98_765_432, UInt64(55_555), Int128(31_337), UInt128(4242)]

for key in KEYS
    println(Int(key), " goes to shard ", shard(key, 16))
end
