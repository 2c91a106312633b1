carbon_library(loading lineage sql)
