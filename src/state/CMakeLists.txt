carbon_library(state iceberg identity ledger storage)
