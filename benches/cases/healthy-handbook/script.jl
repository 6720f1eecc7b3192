using Markdown, Unicode

const PAGE = """
# Café handbook

Open at **seven**. Check the `grinder` first.

## Crème brûlée

1. Warm the cream
2. Whisk the *yolks*
"""

slug(title::String) = replace(Unicode.normalize(title; stripmark = true, casefold = true), ' ' => '-')

page = Markdown.parse(PAGE)
for block in page.content
    block isa Markdown.Header || continue
    title = join(block.text)
    println(slug(title), " (", length(graphemes(title)), " letters) ", titlecase(title))
end
print(Markdown.html(page))
