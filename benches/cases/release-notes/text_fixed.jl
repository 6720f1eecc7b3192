# Text pasted from the web often has zero-width spaces between words.
is_gap(c::Char) = c == ' ' || '\t' <= c <= '\r' || c == '\u200b'

word_count(text::String) = length(split(text, is_gap; keepempty = false))
