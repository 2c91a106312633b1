carbon_library(syncs connections loading upkeep)
