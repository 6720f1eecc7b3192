include("notebook_fixed.jl")

function run_plate(wells::Int)
    page = Notebook.blank()
    for well in 1:wells
        reading = well % 3 == 0 ? well : 0.25well
        page = Notebook.record(page, "well$well", reading)
        well % 2 == 0 && println("after ", well, " wells: ", Notebook.total(page))
    end
end

run_plate(64)
