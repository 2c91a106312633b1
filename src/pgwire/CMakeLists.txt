find_package(OpenSSL REQUIRED)

carbon_library(pgwire http loading)
target_link_libraries(carbon_pgwire PRIVATE OpenSSL::SSL)
