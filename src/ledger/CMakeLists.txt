carbon_library(ledger access database)
