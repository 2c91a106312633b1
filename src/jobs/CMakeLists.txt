carbon_library(jobs state)
