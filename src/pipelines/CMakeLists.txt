carbon_library(pipelines lineage quality upkeep)
