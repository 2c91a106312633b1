carbon_library(lineage tables)
