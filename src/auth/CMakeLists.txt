carbon_library(auth jobs)
