include("money_fixed.jl")

const CODES = split("AUD BRL CAD CHF CZK DKK EUR GBP HUF INR JPY MXN NOK PLN")

function main()
    for (k, code) in enumerate(CODES)
        book = open_book(String(code), [100 + (37k * i) % 900 for i in 1:50])
        println(code, " median ticket ", median_ticket(book))
    end
end

main()
