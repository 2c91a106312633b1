carbon_library(policies planning sql)
