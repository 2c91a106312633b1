carbon_library(planning tables)
