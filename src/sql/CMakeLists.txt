carbon_library(sql tables)
