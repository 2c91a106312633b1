find_package(roaring CONFIG REQUIRED)

carbon_library(iceberg base)
target_link_libraries(carbon_iceberg PRIVATE roaring::roaring)
