let stock = Dict{String,Int}(), bays = zeros(Int, 4), alerts = String[]
    bays .+= [0, 0, 0, 0]
    stock["P0"] = get(stock, "P0", 0) + 35
    stock["P0"] > 40 && push!(alerts, "delivery 1: P0 holds $(stock["P0"])")
    bays .+= [7, 5, 1, 3]
    stock["P1"] = get(stock, "P1", 0) + 42
    stock["P1"] > 41 && push!(alerts, "delivery 2: P1 holds $(stock["P1"])")
    bays .+= [5, 10, 2, 6]
    stock["P2"] = get(stock, "P2", 0) + 49
    stock["P2"] > 42 && push!(alerts, "delivery 3: P2 holds $(stock["P2"])")
    bays .+= [3, 4, 3, 9]
    stock["P3"] = get(stock, "P3", 0) + 56
    stock["P3"] > 43 && push!(alerts, "delivery 4: P3 holds $(stock["P3"])")
    bays .+= [1, 9, 0, 12]
    stock["P4"] = get(stock, "P4", 0) + 63
    stock["P4"] > 44 && push!(alerts, "delivery 5: P4 holds $(stock["P4"])")
    bays .+= [8, 3, 1, 2]
    stock["P5"] = get(stock, "P5", 0) + 70
    stock["P5"] > 45 && push!(alerts, "delivery 6: P5 holds $(stock["P5"])")
    bays .+= [6, 8, 2, 5]
    stock["P6"] = get(stock, "P6", 0) + 37
    stock["P6"] > 46 && push!(alerts, "delivery 7: P6 holds $(stock["P6"])")
    bays .+= [4, 2, 3, 8]
    stock["P7"] = get(stock, "P7", 0) + 44
    stock["P7"] > 47 && push!(alerts, "delivery 8: P7 holds $(stock["P7"])")
    bays .+= [2, 7, 0, 11]
    stock["P8"] = get(stock, "P8", 0) + 51
    stock["P8"] > 48 && push!(alerts, "delivery 9: P8 holds $(stock["P8"])")
    bays .+= [0, 1, 1, 1]
    stock["P9"] = get(stock, "P9", 0) + 58
    stock["P9"] > 49 && push!(alerts, "delivery 10: P9 holds $(stock["P9"])")
    bays .+= [7, 6, 2, 4]
    stock["P10"] = get(stock, "P10", 0) + 65
    stock["P10"] > 50 && push!(alerts, "delivery 11: P10 holds $(stock["P10"])")
    bays .+= [5, 0, 3, 7]
    stock["P11"] = get(stock, "P11", 0) + 72
    stock["P11"] > 51 && push!(alerts, "delivery 12: P11 holds $(stock["P11"])")
    bays .+= [3, 5, 0, 10]
    stock["P12"] = get(stock, "P12", 0) + 39
    stock["P12"] > 52 && push!(alerts, "delivery 13: P12 holds $(stock["P12"])")
    bays .+= [1, 10, 1, 0]
    stock["P13"] = get(stock, "P13", 0) + 46
    stock["P13"] > 53 && push!(alerts, "delivery 14: P13 holds $(stock["P13"])")
    bays .+= [8, 4, 2, 3]
    stock["P14"] = get(stock, "P14", 0) + 53
    stock["P14"] > 54 && push!(alerts, "delivery 15: P14 holds $(stock["P14"])")
    bays .+= [6, 9, 3, 6]
    stock["P15"] = get(stock, "P15", 0) + 60
    stock["P15"] > 55 && push!(alerts, "delivery 16: P15 holds $(stock["P15"])")
    bays .+= [4, 3, 0, 9]
    stock["P16"] = get(stock, "P16", 0) + 67
    stock["P16"] > 56 && push!(alerts, "delivery 17: P16 holds $(stock["P16"])")
    bays .+= [2, 8, 1, 12]
    stock["P17"] = get(stock, "P17", 0) + 74
    stock["P17"] > 57 && push!(alerts, "delivery 18: P17 holds $(stock["P17"])")
    bays .+= [0, 2, 2, 2]
    stock["P18"] = get(stock, "P18", 0) + 41
    stock["P18"] > 58 && push!(alerts, "delivery 19: P18 holds $(stock["P18"])")
    bays .+= [7, 7, 3, 5]
    stock["P19"] = get(stock, "P19", 0) + 48
    stock["P19"] > 59 && push!(alerts, "delivery 20: P19 holds $(stock["P19"])")
    bays .+= [5, 1, 0, 8]
    stock["P20"] = get(stock, "P20", 0) + 55
    stock["P20"] > 60 && push!(alerts, "delivery 21: P20 holds $(stock["P20"])")
    bays .+= [3, 6, 1, 11]
    stock["P21"] = get(stock, "P21", 0) + 62
    stock["P21"] > 61 && push!(alerts, "delivery 22: P21 holds $(stock["P21"])")
    bays .+= [1, 0, 2, 1]
    stock["P22"] = get(stock, "P22", 0) + 69
    stock["P22"] > 62 && push!(alerts, "delivery 23: P22 holds $(stock["P22"])")
    bays .+= [8, 5, 3, 4]
    stock["P23"] = get(stock, "P23", 0) + 36
    stock["P23"] > 63 && push!(alerts, "delivery 24: P23 holds $(stock["P23"])")
    bays .+= [6, 10, 0, 7]
    stock["P24"] = get(stock, "P24", 0) + 43
    stock["P24"] > 64 && push!(alerts, "delivery 25: P24 holds $(stock["P24"])")
    bays .+= [4, 4, 1, 10]
    stock["P25"] = get(stock, "P25", 0) + 50
    stock["P25"] > 65 && push!(alerts, "delivery 26: P25 holds $(stock["P25"])")
    bays .+= [2, 9, 2, 0]
    stock["P26"] = get(stock, "P26", 0) + 57
    stock["P26"] > 66 && push!(alerts, "delivery 27: P26 holds $(stock["P26"])")
    bays .+= [0, 3, 3, 3]
    stock["P27"] = get(stock, "P27", 0) + 64
    stock["P27"] > 67 && push!(alerts, "delivery 28: P27 holds $(stock["P27"])")
    bays .+= [7, 8, 0, 6]
    stock["P28"] = get(stock, "P28", 0) + 71
    stock["P28"] > 68 && push!(alerts, "delivery 29: P28 holds $(stock["P28"])")
    bays .+= [5, 2, 1, 9]
    stock["P29"] = get(stock, "P29", 0) + 38
    stock["P29"] > 69 && push!(alerts, "delivery 30: P29 holds $(stock["P29"])")
    bays .+= [3, 7, 2, 12]
    stock["P30"] = get(stock, "P30", 0) + 45
    stock["P30"] > 40 && push!(alerts, "delivery 31: P30 holds $(stock["P30"])")
    bays .+= [1, 1, 3, 2]
    stock["P31"] = get(stock, "P31", 0) + 52
    stock["P31"] > 41 && push!(alerts, "delivery 32: P31 holds $(stock["P31"])")
    bays .+= [8, 6, 0, 5]
    stock["P32"] = get(stock, "P32", 0) + 59
    stock["P32"] > 42 && push!(alerts, "delivery 33: P32 holds $(stock["P32"])")
    bays .+= [6, 0, 1, 8]
    stock["P33"] = get(stock, "P33", 0) + 66
    stock["P33"] > 43 && push!(alerts, "delivery 34: P33 holds $(stock["P33"])")
    bays .+= [4, 5, 2, 11]
    stock["P34"] = get(stock, "P34", 0) + 73
    stock["P34"] > 44 && push!(alerts, "delivery 35: P34 holds $(stock["P34"])")
    bays .+= [2, 10, 3, 1]
    stock["P35"] = get(stock, "P35", 0) + 40
    stock["P35"] > 45 && push!(alerts, "delivery 36: P35 holds $(stock["P35"])")
    bays .+= [0, 4, 0, 4]
    stock["P36"] = get(stock, "P36", 0) + 47
    stock["P36"] > 46 && push!(alerts, "delivery 37: P36 holds $(stock["P36"])")
    bays .+= [7, 9, 1, 7]
    stock["P0"] = get(stock, "P0", 0) + 54
    stock["P0"] > 47 && push!(alerts, "delivery 38: P0 holds $(stock["P0"])")
    bays .+= [5, 3, 2, 10]
    stock["P1"] = get(stock, "P1", 0) + 61
    stock["P1"] > 48 && push!(alerts, "delivery 39: P1 holds $(stock["P1"])")
    bays .+= [3, 8, 3, 0]
    stock["P2"] = get(stock, "P2", 0) + 68
    stock["P2"] > 49 && push!(alerts, "delivery 40: P2 holds $(stock["P2"])")
    bays .+= [1, 2, 0, 3]
    stock["P3"] = get(stock, "P3", 0) + 35
    stock["P3"] > 50 && push!(alerts, "delivery 41: P3 holds $(stock["P3"])")
    bays .+= [8, 7, 1, 6]
    stock["P4"] = get(stock, "P4", 0) + 42
    stock["P4"] > 51 && push!(alerts, "delivery 42: P4 holds $(stock["P4"])")
    bays .+= [6, 1, 2, 9]
    stock["P5"] = get(stock, "P5", 0) + 49
    stock["P5"] > 52 && push!(alerts, "delivery 43: P5 holds $(stock["P5"])")
    bays .+= [4, 6, 3, 12]
    stock["P6"] = get(stock, "P6", 0) + 56
    stock["P6"] > 53 && push!(alerts, "delivery 44: P6 holds $(stock["P6"])")
    bays .+= [2, 0, 0, 2]
    stock["P7"] = get(stock, "P7", 0) + 63
    stock["P7"] > 54 && push!(alerts, "delivery 45: P7 holds $(stock["P7"])")
    bays .+= [0, 5, 1, 5]
    stock["P8"] = get(stock, "P8", 0) + 70
    stock["P8"] > 55 && push!(alerts, "delivery 46: P8 holds $(stock["P8"])")
    bays .+= [7, 10, 2, 8]
    stock["P9"] = get(stock, "P9", 0) + 37
    stock["P9"] > 56 && push!(alerts, "delivery 47: P9 holds $(stock["P9"])")
    bays .+= [5, 4, 3, 11]
    stock["P10"] = get(stock, "P10", 0) + 44
    stock["P10"] > 57 && push!(alerts, "delivery 48: P10 holds $(stock["P10"])")
    bays .+= [3, 9, 0, 1]
    stock["P11"] = get(stock, "P11", 0) + 51
    stock["P11"] > 58 && push!(alerts, "delivery 49: P11 holds $(stock["P11"])")
    bays .+= [1, 3, 1, 4]
    stock["P12"] = get(stock, "P12", 0) + 58
    stock["P12"] > 59 && push!(alerts, "delivery 50: P12 holds $(stock["P12"])")
    bays .+= [8, 8, 2, 7]
    stock["P13"] = get(stock, "P13", 0) + 65
    stock["P13"] > 60 && push!(alerts, "delivery 51: P13 holds $(stock["P13"])")
    bays .+= [6, 2, 3, 10]
    stock["P14"] = get(stock, "P14", 0) + 72
    stock["P14"] > 61 && push!(alerts, "delivery 52: P14 holds $(stock["P14"])")
    bays .+= [4, 7, 0, 0]
    stock["P15"] = get(stock, "P15", 0) + 39
    stock["P15"] > 62 && push!(alerts, "delivery 53: P15 holds $(stock["P15"])")
    bays .+= [2, 1, 1, 3]
    stock["P16"] = get(stock, "P16", 0) + 46
    stock["P16"] > 63 && push!(alerts, "delivery 54: P16 holds $(stock["P16"])")
    bays .+= [0, 6, 2, 6]
    stock["P17"] = get(stock, "P17", 0) + 53
    stock["P17"] > 64 && push!(alerts, "delivery 55: P17 holds $(stock["P17"])")
    bays .+= [7, 0, 3, 9]
    stock["P18"] = get(stock, "P18", 0) + 60
    stock["P18"] > 65 && push!(alerts, "delivery 56: P18 holds $(stock["P18"])")
    bays .+= [5, 5, 0, 12]
    stock["P19"] = get(stock, "P19", 0) + 67
    stock["P19"] > 66 && push!(alerts, "delivery 57: P19 holds $(stock["P19"])")
    bays .+= [3, 10, 1, 2]
    stock["P20"] = get(stock, "P20", 0) + 74
    stock["P20"] > 67 && push!(alerts, "delivery 58: P20 holds $(stock["P20"])")
    bays .+= [1, 4, 2, 5]
    stock["P21"] = get(stock, "P21", 0) + 41
    stock["P21"] > 68 && push!(alerts, "delivery 59: P21 holds $(stock["P21"])")
    bays .+= [8, 9, 3, 8]
    stock["P22"] = get(stock, "P22", 0) + 48
    stock["P22"] > 69 && push!(alerts, "delivery 60: P22 holds $(stock["P22"])")
    bays .+= [6, 3, 0, 11]
    stock["P23"] = get(stock, "P23", 0) + 55
    stock["P23"] > 40 && push!(alerts, "delivery 61: P23 holds $(stock["P23"])")
    bays .+= [4, 8, 1, 1]
    stock["P24"] = get(stock, "P24", 0) + 62
    stock["P24"] > 41 && push!(alerts, "delivery 62: P24 holds $(stock["P24"])")
    bays .+= [2, 2, 2, 4]
    stock["P25"] = get(stock, "P25", 0) + 69
    stock["P25"] > 42 && push!(alerts, "delivery 63: P25 holds $(stock["P25"])")
    bays .+= [0, 7, 3, 7]
    stock["P26"] = get(stock, "P26", 0) + 36
    stock["P26"] > 43 && push!(alerts, "delivery 64: P26 holds $(stock["P26"])")
    bays .+= [7, 1, 0, 10]
    stock["P27"] = get(stock, "P27", 0) + 43
    stock["P27"] > 44 && push!(alerts, "delivery 65: P27 holds $(stock["P27"])")
    bays .+= [5, 6, 1, 0]
    stock["P28"] = get(stock, "P28", 0) + 50
    stock["P28"] > 45 && push!(alerts, "delivery 66: P28 holds $(stock["P28"])")
    bays .+= [3, 0, 2, 3]
    stock["P29"] = get(stock, "P29", 0) + 57
    stock["P29"] > 46 && push!(alerts, "delivery 67: P29 holds $(stock["P29"])")
    bays .+= [1, 5, 3, 6]
    stock["P30"] = get(stock, "P30", 0) + 64
    stock["P30"] > 47 && push!(alerts, "delivery 68: P30 holds $(stock["P30"])")
    bays .+= [8, 10, 0, 9]
    stock["P31"] = get(stock, "P31", 0) + 71
    stock["P31"] > 48 && push!(alerts, "delivery 69: P31 holds $(stock["P31"])")
    bays .+= [6, 4, 1, 12]
    stock["P32"] = get(stock, "P32", 0) + 38
    stock["P32"] > 49 && push!(alerts, "delivery 70: P32 holds $(stock["P32"])")
    bays .+= [4, 9, 2, 2]
    stock["P33"] = get(stock, "P33", 0) + 45
    stock["P33"] > 50 && push!(alerts, "delivery 71: P33 holds $(stock["P33"])")
    bays .+= [2, 3, 3, 5]
    stock["P34"] = get(stock, "P34", 0) + 52
    stock["P34"] > 51 && push!(alerts, "delivery 72: P34 holds $(stock["P34"])")
    bays .+= [0, 8, 0, 8]
    stock["P35"] = get(stock, "P35", 0) + 59
    stock["P35"] > 52 && push!(alerts, "delivery 73: P35 holds $(stock["P35"])")
    bays .+= [7, 2, 1, 11]
    stock["P36"] = get(stock, "P36", 0) + 66
    stock["P36"] > 53 && push!(alerts, "delivery 74: P36 holds $(stock["P36"])")
    bays .+= [5, 7, 2, 1]
    stock["P0"] = get(stock, "P0", 0) + 73
    stock["P0"] > 54 && push!(alerts, "delivery 75: P0 holds $(stock["P0"])")
    bays .+= [3, 1, 3, 4]
    stock["P1"] = get(stock, "P1", 0) + 40
    stock["P1"] > 55 && push!(alerts, "delivery 76: P1 holds $(stock["P1"])")
    bays .+= [1, 6, 0, 7]
    stock["P2"] = get(stock, "P2", 0) + 47
    stock["P2"] > 56 && push!(alerts, "delivery 77: P2 holds $(stock["P2"])")
    bays .+= [8, 0, 1, 10]
    stock["P3"] = get(stock, "P3", 0) + 54
    stock["P3"] > 57 && push!(alerts, "delivery 78: P3 holds $(stock["P3"])")
    bays .+= [6, 5, 2, 0]
    stock["P4"] = get(stock, "P4", 0) + 61
    stock["P4"] > 58 && push!(alerts, "delivery 79: P4 holds $(stock["P4"])")
    bays .+= [4, 10, 3, 3]
    stock["P5"] = get(stock, "P5", 0) + 68
    stock["P5"] > 59 && push!(alerts, "delivery 80: P5 holds $(stock["P5"])")
    bays .+= [2, 4, 0, 6]
    stock["P6"] = get(stock, "P6", 0) + 35
    stock["P6"] > 60 && push!(alerts, "delivery 81: P6 holds $(stock["P6"])")
    bays .+= [0, 9, 1, 9]
    stock["P7"] = get(stock, "P7", 0) + 42
    stock["P7"] > 61 && push!(alerts, "delivery 82: P7 holds $(stock["P7"])")
    bays .+= [7, 3, 2, 12]
    stock["P8"] = get(stock, "P8", 0) + 49
    stock["P8"] > 62 && push!(alerts, "delivery 83: P8 holds $(stock["P8"])")
    bays .+= [5, 8, 3, 2]
    stock["P9"] = get(stock, "P9", 0) + 56
    stock["P9"] > 63 && push!(alerts, "delivery 84: P9 holds $(stock["P9"])")
    bays .+= [3, 2, 0, 5]
    stock["P10"] = get(stock, "P10", 0) + 63
    stock["P10"] > 64 && push!(alerts, "delivery 85: P10 holds $(stock["P10"])")
    bays .+= [1, 7, 1, 8]
    stock["P11"] = get(stock, "P11", 0) + 70
    stock["P11"] > 65 && push!(alerts, "delivery 86: P11 holds $(stock["P11"])")
    bays .+= [8, 1, 2, 11]
    stock["P12"] = get(stock, "P12", 0) + 37
    stock["P12"] > 66 && push!(alerts, "delivery 87: P12 holds $(stock["P12"])")
    bays .+= [6, 6, 3, 1]
    stock["P13"] = get(stock, "P13", 0) + 44
    stock["P13"] > 67 && push!(alerts, "delivery 88: P13 holds $(stock["P13"])")
    trucks = 0
    while sum(values(stock)) > 2000
        stock["P$(trucks % 37)"] -= 5
        trucks += 1
    end
    println(length(alerts), " alerts, last ", alerts[end])
    println(trucks, " trucks sent, ", sum(bays), " pallets handled")
end
