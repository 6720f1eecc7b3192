# The encoding of a capture. docs/architecture.md describes it, and src/capture/record.rs defines it: each number
# here is the position of a variant there.

baremodule Tag
const RUNTIME, TICK, SOURCE, NAME, TYPE_NAME, TYPE, ALIAS, METHOD, INSTANCE = 1, 3, 4, 5, 6, 7, 8, 9, 10
const FRAME, STACK, BEGIN, END, WORK, INFERRED, SIZE, DEFINED, INVALIDATION = 11, 12, 13, 14, 15, 16, 17, 18, 19
const INSTANCES_LISTED, TEST_SET, PAUSE, LAYOUT, EXPORTS, DROPPED, PROCESS = 20, 25, 30, 31, 35, 39, 40
end

baremodule Probe
const INFERENCE_ENTRIES, INFERENCE_TREE, LLVM_TOTALS, PARSING, IMPORTS, DEFINITIONS = 0, 1, 2, 3, 4, 5
const INVALIDATIONS, TEST_SETS, CHILDREN, CALL_STACKS, COUNTERS, SIZES, LAYOUTS, LISTING = 6, 7, 14, 20, 21, 22, 23, 24
end

baremodule Activity
const PARSE, IMPORT, LOAD_IMAGE, PRECOMPILE, INFERENCE_ENTRY, INFER, JIT, LLVM = 4, 7, 8, 9, 11, 12, 15, 17
end

baremodule Node
const DATA, UNION, UNION_ALL, VAR, VARARG, INT, SYMBOL, LITERAL, COMPOSITE = 0, 1, 2, 3, 4, 5, 6, 7, 8
end

baremodule TypeKind
const STRUCT, ABSTRACT, FUNCTION, CLOSURE = 0, 1, 2, 3
end

baremodule Role
const PLAIN, CONSTRUCTOR, KEYWORD_SORTER, KEYWORD_BODY = 0, 1, 2, 3
end

baremodule FrameKind
const JULIA, INLINED, SPLAT = 0, 1, 2
end

baremodule Cause
const INSERTED, REMOVED, BINDING, UNKNOWN = 0, 1, 2, 3
end

baremodule Measure
const SOURCE_STATEMENTS, IR_STATEMENTS = 0, 1
end

const GUEST_TIER = 2
const PROBE_PAUSE = 1
const WORKER_PROCESS = 1

"An id or a time in nanoseconds. It has 64 bits on every platform."
const Number64 = Int64
"Stands for an id that is absent."
const NONE = Number64(-1)

const CHUNK_HEADER_BYTES = 8
const PREFERRED_CHUNK_BYTES = 64 << 10
const MAX_SOURCE_BYTES = 16 << 20

mutable struct Writer
    const sink::IOStream
    const chunk::Vector{UInt8}
    used::Int
    "Where the last whole record ends. A signal can end the process in the middle of the next."
    whole::Int
    "Whether a write has failed, as on a full disk. Nothing more is written then."
    has_failed::Bool
end

Writer(sink::IOStream) = Writer(sink, zeros(UInt8, 2PREFERRED_CHUNK_BYTES), CHUNK_HEADER_BYTES, CHUNK_HEADER_BYTES, false)

@noinline function reserve(writer::Writer, bytes::Int)::Nothing
    writer.used + bytes > length(writer.chunk) && resize!(writer.chunk, 2(writer.used + bytes))
    return nothing
end

@noinline function put(writer::Writer, number::UInt64)::Nothing
    reserve(writer, 10)
    while number >= 0x80
        writer.chunk[writer.used += 1] = (number % UInt8) | 0x80
        number >>= 7
    end
    writer.chunk[writer.used += 1] = number % UInt8
    return nothing
end

put(writer::Writer, number::Int64)::Nothing = put(writer, max(number, 0) % UInt64)
put(writer::Writer, number::Int32)::Nothing = put(writer, Int64(number))
put(writer::Writer, flag::Bool)::Nothing = put(writer, UInt64(flag))

@noinline function put(writer::Writer, text::String)::Nothing
    isvalid(text) || (text = String(Char[isvalid(character) ? character : '\ufffd' for character in text]))
    put(writer, sizeof(text))
    reserve(writer, sizeof(text))
    copyto!(writer.chunk, writer.used + 1, codeunits(text), 1, sizeof(text))
    writer.used += sizeof(text)
    return nothing
end

@noinline function put(writer::Writer, numbers::Vector{Number64})::Nothing
    put(writer, length(numbers))
    for number in numbers
        put(writer, number)
    end
end

"An id that may be `NONE`."
struct Maybe
    id::Number64
end

@noinline function put(writer::Writer, maybe::Maybe)::Nothing
    put(writer, maybe.id != NONE)
    maybe.id == NONE || put(writer, maybe.id)
    return nothing
end

# Builds the code of `@put`. It avoids `map` and `zip`, which would be compiled for each call's tuple of expressions.
function putting(writer::Any, values::SimpleVector)::Expr
    evaluations, puts = Expr(:block), Expr(:block)
    for index in 1:length(values)
        name = gensym()
        push!(evaluations.args, Expr(:(=), name, esc(values[index])))
        push!(puts.args, Expr(:call, :put, esc(writer), name))
    end
    return Expr(:block, evaluations, puts)
end

"`@put writer a b c` encodes the values in order. They are all evaluated first, since that may write other records."
macro put(writer::Any, values::Any...)
    return putting(writer, Core.svec(values...))
end

"Like `@put`, for a whole record."
macro record(writer::Any, values::Any...)
    return Expr(:block, putting(writer, Core.svec(values...)), Expr(:call, :end_record, esc(writer)))
end

@noinline function end_record(writer::Writer)::Nothing
    writer.whole = writer.used
    writer.used >= PREFERRED_CHUNK_BYTES && try
        write_chunk(writer)
    catch
        # The recorder is locked here, and an error would reach the script. The next `write_chunk` reports it.
        writer.has_failed = true
    end
    return nothing
end

function write_chunk(writer::Writer)::Nothing
    chunk, size = writer.chunk, writer.whole
    writer.used = writer.whole = CHUNK_HEADER_BYTES
    writer.has_failed && throw(Unavailable("the profile cannot be written"))
    size == CHUNK_HEADER_BYTES && return nothing
    header = UInt64(size - CHUNK_HEADER_BYTES) | UInt64(crc32(chunk, CHUNK_HEADER_BYTES + 1, size)) << 32
    for index in 1:CHUNK_HEADER_BYTES
        chunk[index] = (header >> 8(index - 1)) % UInt8
    end
    GC.@preserve chunk unsafe_write(writer.sink, pointer(chunk), size % UInt)
    flush(writer.sink)
    return nothing
end

# Base has CRC-32C only, which is another polynomial.
function crc_table()::Vector{UInt32}
    table = UInt32[]
    for crc in UInt32(0):UInt32(255)
        for _ in 1:8
            crc = isodd(crc) ? crc >> 1 ⊻ 0xedb88320 : crc >> 1
        end
        push!(table, crc)
    end
    return table
end

const CRC_TABLE = crc_table()

function crc32(bytes::Vector{UInt8}, first::Int, last::Int)::UInt32
    crc = 0xffffffff
    for index in first:last
        crc = CRC_TABLE[(crc % UInt8 ⊻ bytes[index]) + 1] ⊻ crc >> 8
    end
    return ~crc
end
