using TOML

const MINUTES = """
title = "Spring meeting"
present = ["chair", "treasurer", "secretary"]

[motions.roof]
for = 12
against = 3

[motions.fees]
for = 6
against = 9
"""

carried(votes::Dict{String,Any}) = votes["for"] > votes["against"]

minutes = TOML.parse(MINUTES)
for name in ("roof", "fees")
    minutes["motions"][name]["carried"] = carried(minutes["motions"][name])
end
TOML.print(stdout, minutes; sorted = true)
