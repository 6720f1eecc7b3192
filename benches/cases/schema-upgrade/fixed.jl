struct Database
    tables::Dict{String,Int}
    journal::Vector{String}
end

function migrate(@nospecialize(step::Function), db::Database, title::String)
    before = copy(db.tables)
    for attempt in 1:3
        try
            step(db.tables)
            break
        catch problem
            empty!(db.tables)
            for (name, rows) in before
                db.tables[name] = rows
            end
            attempt == 3 && error("$title failed after $attempt attempts: $problem")
        end
    end
    for (name, rows) in db.tables
        rows < 0 && error("$title left $name with $rows rows")
        if !haskey(before, name)
            push!(db.journal, "$title: new table $name with $rows rows")
        elseif rows != before[name]
            change = round(100 * (rows - before[name]) / before[name]; digits = 1)
            push!(db.journal, "$title: $name changed by $change%")
        end
    end
    for name in keys(before)
        haskey(db.tables, name) || push!(db.journal, "$title: dropped $name")
    end
    return nothing
end

db = Database(Dict{String,Int}(), String[])

migrate(db, "create users") do tables
    tables["users"] = 10
end
migrate(db, "backfill users") do tables
    tables["users"] += 3
end
migrate(db, "prune users") do tables
    tables["users"] -= 1
end
migrate(db, "create orders") do tables
    tables["orders"] = 17
end
migrate(db, "backfill orders") do tables
    tables["orders"] += 4
end
migrate(db, "prune orders") do tables
    tables["orders"] -= 2
end
migrate(db, "create items") do tables
    tables["items"] = 24
end
migrate(db, "backfill items") do tables
    tables["items"] += 5
end
migrate(db, "prune items") do tables
    tables["items"] -= 3
end
migrate(db, "create carts") do tables
    tables["carts"] = 31
end
migrate(db, "backfill carts") do tables
    tables["carts"] += 6
end
migrate(db, "prune carts") do tables
    tables["carts"] -= 4
end
migrate(db, "create refunds") do tables
    tables["refunds"] = 38
end
migrate(db, "backfill refunds") do tables
    tables["refunds"] += 7
end
migrate(db, "prune refunds") do tables
    tables["refunds"] -= 1
end
migrate(db, "create coupons") do tables
    tables["coupons"] = 45
end
migrate(db, "backfill coupons") do tables
    tables["coupons"] += 8
end
migrate(db, "prune coupons") do tables
    tables["coupons"] -= 2
end
migrate(db, "create reviews") do tables
    tables["reviews"] = 52
end
migrate(db, "backfill reviews") do tables
    tables["reviews"] += 9
end
migrate(db, "prune reviews") do tables
    tables["reviews"] -= 3
end
migrate(db, "create stock") do tables
    tables["stock"] = 59
end
migrate(db, "backfill stock") do tables
    tables["stock"] += 10
end
migrate(db, "prune stock") do tables
    tables["stock"] -= 4
end
migrate(db, "create vendors") do tables
    tables["vendors"] = 66
end
migrate(db, "backfill vendors") do tables
    tables["vendors"] += 11
end
migrate(db, "prune vendors") do tables
    tables["vendors"] -= 1
end
migrate(db, "create invoices") do tables
    tables["invoices"] = 73
end
migrate(db, "backfill invoices") do tables
    tables["invoices"] += 12
end
migrate(db, "prune invoices") do tables
    tables["invoices"] -= 2
end

println(length(db.journal), " changes, last: ", db.journal[end])
println(sum(values(db.tables)), " rows")
