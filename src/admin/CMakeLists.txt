carbon_library(admin auth)
