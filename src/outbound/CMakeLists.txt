find_package(CURL REQUIRED)

carbon_library(outbound base)
target_link_libraries(carbon_outbound PRIVATE CURL::libcurl)
