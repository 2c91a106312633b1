carbon_library(search quality)
