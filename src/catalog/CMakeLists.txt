carbon_library(catalog iceberg identity ledger storage)
