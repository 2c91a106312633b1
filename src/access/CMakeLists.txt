carbon_library(access tenancy)
