carbon_library(sql catalog)
