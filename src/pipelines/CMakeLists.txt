carbon_library(pipelines quality upkeep)
