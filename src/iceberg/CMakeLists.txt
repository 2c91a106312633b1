carbon_library(iceberg base)
