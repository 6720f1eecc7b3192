const LOG = """
GET /index.html 200 5120
GET /about.html 200 2048
POST /login 302 0
GET /missing.png 404 512
GET /index.html 200 5120
"""

function parse_request(line::AbstractString)
    m = match(r"^(?<verb>[A-Z]+) (?<path>\S+) (?<status>\d+) (?<bytes>\d+)$", line)
    return (verb = String(m[:verb]), path = String(m[:path]), status = parse(Int, m[:status]), bytes = parse(Int, m[:bytes]))
end

requests = [parse_request(line) for line in eachline(IOBuffer(LOG))]
traffic = Dict{String,Int}()
for request in requests
    traffic[request.path] = get(traffic, request.path, 0) + request.bytes
end
for (path, bytes) in sort(collect(traffic); by = last, rev = true)
    println(rpad(replace(path, r"\.\w+$" => ""), 12), lpad(bytes, 7))
end
println("failures: ", count(r -> r.status >= 400, requests), ", verbs: ", join(unique(r.verb for r in requests), " "))
