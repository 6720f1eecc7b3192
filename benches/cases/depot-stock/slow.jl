let stock = Dict{String,Int}(), alerts = String[]
    stock["P0"] = get(stock, "P0", 0) + 5
    stock["P0"] > 40 && push!(alerts, "delivery 1: P0 holds $(stock["P0"])")
    stock["P1"] = get(stock, "P1", 0) + 12
    stock["P1"] > 41 && push!(alerts, "delivery 2: P1 holds $(stock["P1"])")
    stock["P2"] = get(stock, "P2", 0) + 19
    stock["P2"] > 42 && push!(alerts, "delivery 3: P2 holds $(stock["P2"])")
    stock["P3"] = get(stock, "P3", 0) + 26
    stock["P3"] > 43 && push!(alerts, "delivery 4: P3 holds $(stock["P3"])")
    stock["P4"] = get(stock, "P4", 0) + 33
    stock["P4"] > 44 && push!(alerts, "delivery 5: P4 holds $(stock["P4"])")
    stock["P5"] = get(stock, "P5", 0) + 40
    stock["P5"] > 45 && push!(alerts, "delivery 6: P5 holds $(stock["P5"])")
    stock["P6"] = get(stock, "P6", 0) + 7
    stock["P6"] > 46 && push!(alerts, "delivery 7: P6 holds $(stock["P6"])")
    stock["P7"] = get(stock, "P7", 0) + 14
    stock["P7"] > 47 && push!(alerts, "delivery 8: P7 holds $(stock["P7"])")
    stock["P8"] = get(stock, "P8", 0) + 21
    stock["P8"] > 48 && push!(alerts, "delivery 9: P8 holds $(stock["P8"])")
    stock["P9"] = get(stock, "P9", 0) + 28
    stock["P9"] > 49 && push!(alerts, "delivery 10: P9 holds $(stock["P9"])")
    stock["P10"] = get(stock, "P10", 0) + 35
    stock["P10"] > 50 && push!(alerts, "delivery 11: P10 holds $(stock["P10"])")
    stock["P11"] = get(stock, "P11", 0) + 42
    stock["P11"] > 51 && push!(alerts, "delivery 12: P11 holds $(stock["P11"])")
    stock["P12"] = get(stock, "P12", 0) + 9
    stock["P12"] > 52 && push!(alerts, "delivery 13: P12 holds $(stock["P12"])")
    stock["P13"] = get(stock, "P13", 0) + 16
    stock["P13"] > 53 && push!(alerts, "delivery 14: P13 holds $(stock["P13"])")
    stock["P14"] = get(stock, "P14", 0) + 23
    stock["P14"] > 54 && push!(alerts, "delivery 15: P14 holds $(stock["P14"])")
    stock["P15"] = get(stock, "P15", 0) + 30
    stock["P15"] > 55 && push!(alerts, "delivery 16: P15 holds $(stock["P15"])")
    stock["P16"] = get(stock, "P16", 0) + 37
    stock["P16"] > 56 && push!(alerts, "delivery 17: P16 holds $(stock["P16"])")
    stock["P17"] = get(stock, "P17", 0) + 44
    stock["P17"] > 57 && push!(alerts, "delivery 18: P17 holds $(stock["P17"])")
    stock["P18"] = get(stock, "P18", 0) + 11
    stock["P18"] > 58 && push!(alerts, "delivery 19: P18 holds $(stock["P18"])")
    stock["P19"] = get(stock, "P19", 0) + 18
    stock["P19"] > 59 && push!(alerts, "delivery 20: P19 holds $(stock["P19"])")
    stock["P20"] = get(stock, "P20", 0) + 25
    stock["P20"] > 60 && push!(alerts, "delivery 21: P20 holds $(stock["P20"])")
    stock["P21"] = get(stock, "P21", 0) + 32
    stock["P21"] > 61 && push!(alerts, "delivery 22: P21 holds $(stock["P21"])")
    stock["P22"] = get(stock, "P22", 0) + 39
    stock["P22"] > 62 && push!(alerts, "delivery 23: P22 holds $(stock["P22"])")
    stock["P23"] = get(stock, "P23", 0) + 6
    stock["P23"] > 63 && push!(alerts, "delivery 24: P23 holds $(stock["P23"])")
    stock["P24"] = get(stock, "P24", 0) + 13
    stock["P24"] > 64 && push!(alerts, "delivery 25: P24 holds $(stock["P24"])")
    stock["P25"] = get(stock, "P25", 0) + 20
    stock["P25"] > 65 && push!(alerts, "delivery 26: P25 holds $(stock["P25"])")
    stock["P26"] = get(stock, "P26", 0) + 27
    stock["P26"] > 66 && push!(alerts, "delivery 27: P26 holds $(stock["P26"])")
    stock["P27"] = get(stock, "P27", 0) + 34
    stock["P27"] > 67 && push!(alerts, "delivery 28: P27 holds $(stock["P27"])")
    stock["P28"] = get(stock, "P28", 0) + 41
    stock["P28"] > 68 && push!(alerts, "delivery 29: P28 holds $(stock["P28"])")
    stock["P29"] = get(stock, "P29", 0) + 8
    stock["P29"] > 69 && push!(alerts, "delivery 30: P29 holds $(stock["P29"])")
    stock["P30"] = get(stock, "P30", 0) + 15
    stock["P30"] > 40 && push!(alerts, "delivery 31: P30 holds $(stock["P30"])")
    stock["P31"] = get(stock, "P31", 0) + 22
    stock["P31"] > 41 && push!(alerts, "delivery 32: P31 holds $(stock["P31"])")
    stock["P32"] = get(stock, "P32", 0) + 29
    stock["P32"] > 42 && push!(alerts, "delivery 33: P32 holds $(stock["P32"])")
    stock["P33"] = get(stock, "P33", 0) + 36
    stock["P33"] > 43 && push!(alerts, "delivery 34: P33 holds $(stock["P33"])")
    stock["P34"] = get(stock, "P34", 0) + 43
    stock["P34"] > 44 && push!(alerts, "delivery 35: P34 holds $(stock["P34"])")
    stock["P35"] = get(stock, "P35", 0) + 10
    stock["P35"] > 45 && push!(alerts, "delivery 36: P35 holds $(stock["P35"])")
    stock["P36"] = get(stock, "P36", 0) + 17
    stock["P36"] > 46 && push!(alerts, "delivery 37: P36 holds $(stock["P36"])")
    stock["P0"] = get(stock, "P0", 0) + 24
    stock["P0"] > 47 && push!(alerts, "delivery 38: P0 holds $(stock["P0"])")
    stock["P1"] = get(stock, "P1", 0) + 31
    stock["P1"] > 48 && push!(alerts, "delivery 39: P1 holds $(stock["P1"])")
    stock["P2"] = get(stock, "P2", 0) + 38
    stock["P2"] > 49 && push!(alerts, "delivery 40: P2 holds $(stock["P2"])")
    stock["P3"] = get(stock, "P3", 0) + 5
    stock["P3"] > 50 && push!(alerts, "delivery 41: P3 holds $(stock["P3"])")
    stock["P4"] = get(stock, "P4", 0) + 12
    stock["P4"] > 51 && push!(alerts, "delivery 42: P4 holds $(stock["P4"])")
    stock["P5"] = get(stock, "P5", 0) + 19
    stock["P5"] > 52 && push!(alerts, "delivery 43: P5 holds $(stock["P5"])")
    stock["P6"] = get(stock, "P6", 0) + 26
    stock["P6"] > 53 && push!(alerts, "delivery 44: P6 holds $(stock["P6"])")
    stock["P7"] = get(stock, "P7", 0) + 33
    stock["P7"] > 54 && push!(alerts, "delivery 45: P7 holds $(stock["P7"])")
    stock["P8"] = get(stock, "P8", 0) + 40
    stock["P8"] > 55 && push!(alerts, "delivery 46: P8 holds $(stock["P8"])")
    stock["P9"] = get(stock, "P9", 0) + 7
    stock["P9"] > 56 && push!(alerts, "delivery 47: P9 holds $(stock["P9"])")
    stock["P10"] = get(stock, "P10", 0) + 14
    stock["P10"] > 57 && push!(alerts, "delivery 48: P10 holds $(stock["P10"])")
    stock["P11"] = get(stock, "P11", 0) + 21
    stock["P11"] > 58 && push!(alerts, "delivery 49: P11 holds $(stock["P11"])")
    stock["P12"] = get(stock, "P12", 0) + 28
    stock["P12"] > 59 && push!(alerts, "delivery 50: P12 holds $(stock["P12"])")
    stock["P13"] = get(stock, "P13", 0) + 35
    stock["P13"] > 60 && push!(alerts, "delivery 51: P13 holds $(stock["P13"])")
    stock["P14"] = get(stock, "P14", 0) + 42
    stock["P14"] > 61 && push!(alerts, "delivery 52: P14 holds $(stock["P14"])")
    stock["P15"] = get(stock, "P15", 0) + 9
    stock["P15"] > 62 && push!(alerts, "delivery 53: P15 holds $(stock["P15"])")
    stock["P16"] = get(stock, "P16", 0) + 16
    stock["P16"] > 63 && push!(alerts, "delivery 54: P16 holds $(stock["P16"])")
    stock["P17"] = get(stock, "P17", 0) + 23
    stock["P17"] > 64 && push!(alerts, "delivery 55: P17 holds $(stock["P17"])")
    stock["P18"] = get(stock, "P18", 0) + 30
    stock["P18"] > 65 && push!(alerts, "delivery 56: P18 holds $(stock["P18"])")
    stock["P19"] = get(stock, "P19", 0) + 37
    stock["P19"] > 66 && push!(alerts, "delivery 57: P19 holds $(stock["P19"])")
    stock["P20"] = get(stock, "P20", 0) + 44
    stock["P20"] > 67 && push!(alerts, "delivery 58: P20 holds $(stock["P20"])")
    stock["P21"] = get(stock, "P21", 0) + 11
    stock["P21"] > 68 && push!(alerts, "delivery 59: P21 holds $(stock["P21"])")
    stock["P22"] = get(stock, "P22", 0) + 18
    stock["P22"] > 69 && push!(alerts, "delivery 60: P22 holds $(stock["P22"])")
    stock["P23"] = get(stock, "P23", 0) + 25
    stock["P23"] > 40 && push!(alerts, "delivery 61: P23 holds $(stock["P23"])")
    stock["P24"] = get(stock, "P24", 0) + 32
    stock["P24"] > 41 && push!(alerts, "delivery 62: P24 holds $(stock["P24"])")
    stock["P25"] = get(stock, "P25", 0) + 39
    stock["P25"] > 42 && push!(alerts, "delivery 63: P25 holds $(stock["P25"])")
    stock["P26"] = get(stock, "P26", 0) + 6
    stock["P26"] > 43 && push!(alerts, "delivery 64: P26 holds $(stock["P26"])")
    stock["P27"] = get(stock, "P27", 0) + 13
    stock["P27"] > 44 && push!(alerts, "delivery 65: P27 holds $(stock["P27"])")
    stock["P28"] = get(stock, "P28", 0) + 20
    stock["P28"] > 45 && push!(alerts, "delivery 66: P28 holds $(stock["P28"])")
    stock["P29"] = get(stock, "P29", 0) + 27
    stock["P29"] > 46 && push!(alerts, "delivery 67: P29 holds $(stock["P29"])")
    stock["P30"] = get(stock, "P30", 0) + 34
    stock["P30"] > 47 && push!(alerts, "delivery 68: P30 holds $(stock["P30"])")
    stock["P31"] = get(stock, "P31", 0) + 41
    stock["P31"] > 48 && push!(alerts, "delivery 69: P31 holds $(stock["P31"])")
    stock["P32"] = get(stock, "P32", 0) + 8
    stock["P32"] > 49 && push!(alerts, "delivery 70: P32 holds $(stock["P32"])")
    stock["P33"] = get(stock, "P33", 0) + 15
    stock["P33"] > 50 && push!(alerts, "delivery 71: P33 holds $(stock["P33"])")
    stock["P34"] = get(stock, "P34", 0) + 22
    stock["P34"] > 51 && push!(alerts, "delivery 72: P34 holds $(stock["P34"])")
    stock["P35"] = get(stock, "P35", 0) + 29
    stock["P35"] > 52 && push!(alerts, "delivery 73: P35 holds $(stock["P35"])")
    stock["P36"] = get(stock, "P36", 0) + 36
    stock["P36"] > 53 && push!(alerts, "delivery 74: P36 holds $(stock["P36"])")
    stock["P0"] = get(stock, "P0", 0) + 43
    stock["P0"] > 54 && push!(alerts, "delivery 75: P0 holds $(stock["P0"])")
    stock["P1"] = get(stock, "P1", 0) + 10
    stock["P1"] > 55 && push!(alerts, "delivery 76: P1 holds $(stock["P1"])")
    stock["P2"] = get(stock, "P2", 0) + 17
    stock["P2"] > 56 && push!(alerts, "delivery 77: P2 holds $(stock["P2"])")
    stock["P3"] = get(stock, "P3", 0) + 24
    stock["P3"] > 57 && push!(alerts, "delivery 78: P3 holds $(stock["P3"])")
    stock["P4"] = get(stock, "P4", 0) + 31
    stock["P4"] > 58 && push!(alerts, "delivery 79: P4 holds $(stock["P4"])")
    stock["P5"] = get(stock, "P5", 0) + 38
    stock["P5"] > 59 && push!(alerts, "delivery 80: P5 holds $(stock["P5"])")
    stock["P6"] = get(stock, "P6", 0) + 5
    stock["P6"] > 60 && push!(alerts, "delivery 81: P6 holds $(stock["P6"])")
    stock["P7"] = get(stock, "P7", 0) + 12
    stock["P7"] > 61 && push!(alerts, "delivery 82: P7 holds $(stock["P7"])")
    stock["P8"] = get(stock, "P8", 0) + 19
    stock["P8"] > 62 && push!(alerts, "delivery 83: P8 holds $(stock["P8"])")
    stock["P9"] = get(stock, "P9", 0) + 26
    stock["P9"] > 63 && push!(alerts, "delivery 84: P9 holds $(stock["P9"])")
    stock["P10"] = get(stock, "P10", 0) + 33
    stock["P10"] > 64 && push!(alerts, "delivery 85: P10 holds $(stock["P10"])")
    stock["P11"] = get(stock, "P11", 0) + 40
    stock["P11"] > 65 && push!(alerts, "delivery 86: P11 holds $(stock["P11"])")
    stock["P12"] = get(stock, "P12", 0) + 7
    stock["P12"] > 66 && push!(alerts, "delivery 87: P12 holds $(stock["P12"])")
    stock["P13"] = get(stock, "P13", 0) + 14
    stock["P13"] > 67 && push!(alerts, "delivery 88: P13 holds $(stock["P13"])")
    stock["P14"] = get(stock, "P14", 0) + 21
    stock["P14"] > 68 && push!(alerts, "delivery 89: P14 holds $(stock["P14"])")
    stock["P15"] = get(stock, "P15", 0) + 28
    stock["P15"] > 69 && push!(alerts, "delivery 90: P15 holds $(stock["P15"])")
    stock["P16"] = get(stock, "P16", 0) + 35
    stock["P16"] > 40 && push!(alerts, "delivery 91: P16 holds $(stock["P16"])")
    stock["P17"] = get(stock, "P17", 0) + 42
    stock["P17"] > 41 && push!(alerts, "delivery 92: P17 holds $(stock["P17"])")
    stock["P18"] = get(stock, "P18", 0) + 9
    stock["P18"] > 42 && push!(alerts, "delivery 93: P18 holds $(stock["P18"])")
    stock["P19"] = get(stock, "P19", 0) + 16
    stock["P19"] > 43 && push!(alerts, "delivery 94: P19 holds $(stock["P19"])")
    stock["P20"] = get(stock, "P20", 0) + 23
    stock["P20"] > 44 && push!(alerts, "delivery 95: P20 holds $(stock["P20"])")
    stock["P21"] = get(stock, "P21", 0) + 30
    stock["P21"] > 45 && push!(alerts, "delivery 96: P21 holds $(stock["P21"])")
    stock["P22"] = get(stock, "P22", 0) + 37
    stock["P22"] > 46 && push!(alerts, "delivery 97: P22 holds $(stock["P22"])")
    stock["P23"] = get(stock, "P23", 0) + 44
    stock["P23"] > 47 && push!(alerts, "delivery 98: P23 holds $(stock["P23"])")
    stock["P24"] = get(stock, "P24", 0) + 11
    stock["P24"] > 48 && push!(alerts, "delivery 99: P24 holds $(stock["P24"])")
    stock["P25"] = get(stock, "P25", 0) + 18
    stock["P25"] > 49 && push!(alerts, "delivery 100: P25 holds $(stock["P25"])")
    stock["P26"] = get(stock, "P26", 0) + 25
    stock["P26"] > 50 && push!(alerts, "delivery 101: P26 holds $(stock["P26"])")
    stock["P27"] = get(stock, "P27", 0) + 32
    stock["P27"] > 51 && push!(alerts, "delivery 102: P27 holds $(stock["P27"])")
    stock["P28"] = get(stock, "P28", 0) + 39
    stock["P28"] > 52 && push!(alerts, "delivery 103: P28 holds $(stock["P28"])")
    stock["P29"] = get(stock, "P29", 0) + 6
    stock["P29"] > 53 && push!(alerts, "delivery 104: P29 holds $(stock["P29"])")
    stock["P30"] = get(stock, "P30", 0) + 13
    stock["P30"] > 54 && push!(alerts, "delivery 105: P30 holds $(stock["P30"])")
    stock["P31"] = get(stock, "P31", 0) + 20
    stock["P31"] > 55 && push!(alerts, "delivery 106: P31 holds $(stock["P31"])")
    stock["P32"] = get(stock, "P32", 0) + 27
    stock["P32"] > 56 && push!(alerts, "delivery 107: P32 holds $(stock["P32"])")
    stock["P33"] = get(stock, "P33", 0) + 34
    stock["P33"] > 57 && push!(alerts, "delivery 108: P33 holds $(stock["P33"])")
    stock["P34"] = get(stock, "P34", 0) + 41
    stock["P34"] > 58 && push!(alerts, "delivery 109: P34 holds $(stock["P34"])")
    stock["P35"] = get(stock, "P35", 0) + 8
    stock["P35"] > 59 && push!(alerts, "delivery 110: P35 holds $(stock["P35"])")
    trucks = 0
    while sum(values(stock)) > 2000
        stock["P$(trucks % 37)"] -= 5
        trucks += 1
    end
    println(length(alerts), " alerts, last ", alerts[end])
    println(trucks, " trucks sent")
end
