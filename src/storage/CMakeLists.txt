carbon_library(storage base)
