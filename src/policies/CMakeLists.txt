carbon_library(policies connections mirror planning sql)
