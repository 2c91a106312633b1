find_package(tomlplusplus CONFIG REQUIRED)

carbon_library(server api pgwire)
target_link_libraries(carbon_server PRIVATE tomlplusplus::tomlplusplus)
