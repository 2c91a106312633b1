carbon_library(tenancy base)
