# What the image holds so that the first `@jlat` answers promptly.

precompile(var"@jlat", (LineNumberNode, Module, Any))
precompile(profile, (Any, Module, LineNumberNode, Dict{Symbol,Any}))
precompile(show, (IOContext{IOBuffer}, MIME"text/html", Summary))
