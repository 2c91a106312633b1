find_package(tomlplusplus CONFIG REQUIRED)

carbon_library(server api)
target_link_libraries(carbon_server PRIVATE tomlplusplus::tomlplusplus)
