# Text pasted from the web often has zero-width spaces between words.
Base.isspace(c::Char) = c == ' ' || '\t' <= c <= '\r' || c == '\u200b'

word_count(text::String) = length(split(text))
