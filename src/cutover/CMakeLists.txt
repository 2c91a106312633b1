carbon_library(cutover tables)
