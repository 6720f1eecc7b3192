# Adds code that was typed at the REPL or in a notebook to the capture, since no file holds it.

"The text that Julia calls `name`, such as `REPL[3]` or `In[3]`, if the session still has it."
function typed_text(name::String)::Union{Nothing,String}
    found = match(r"^(REPL|In)\[(\d{1,9})\]$", name)
    found === nothing && return nothing
    number = parse(Int, found[2]::SubString{String})
    # Neither history is public, and a profile is of use without the text.
    try
        return invokelatest(found[1] == "REPL" ? repl_input : notebook_input, number)
    catch problem
        problem isa InterruptException && rethrow()
        return nothing
    end
end

function repl_input(number::Int)::String
    history = Base.active_repl.interface.modes[1].hist
    entry = history.history[history.start_idx + number]
    return entry isa String ? entry : entry.content
end

notebook_input(number::Int)::String = Main.IJulia.In[number]

"Appends the typed text of each file name that the last recording mentions."
function write_typed_texts(path::String, own_name::String)::Nothing
    open(path, "a") do sink::IOStream
        writer = Writer(sink)
        for name in unique!(String[own_name; collect(keys((GUEST.recording::Recording).recorder.ids.names))])
            text = typed_text(name)
            text === nothing || @record writer Tag.SOURCE name text
        end
        write_chunk(writer)
    end
end
