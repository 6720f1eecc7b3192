using Markdown

include("text_fixed.jl")

const NOTES = """
# Version 2.1

Exports are **faster** and the `sync` command can resume.

- New [guide](guide.html)
- Fixed *two* crashes

Back up first.
"""

page = Markdown.parse(NOTES)
println(Markdown.html(page))
println(word_count("one\u200btwo three"), " words in the footer")
