carbon_library(warehouse lineage mirror policies quality upkeep)
