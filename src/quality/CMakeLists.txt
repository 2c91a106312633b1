carbon_library(quality planning sql)
