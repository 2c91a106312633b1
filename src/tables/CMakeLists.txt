carbon_library(tables admin)
