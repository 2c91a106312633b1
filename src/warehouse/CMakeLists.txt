carbon_library(warehouse loading mirror policies quality upkeep)
