carbon_library(facts planning sql)
