carbon_library(identity database)
