carbon_library(warehouse loading mirror pipelines policies)
