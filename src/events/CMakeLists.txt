carbon_library(events tables)
