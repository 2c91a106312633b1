carbon_library(warehouse lineage mirror policies upkeep)
