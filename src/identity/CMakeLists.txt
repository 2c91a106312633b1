find_package(jwt-cpp CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

carbon_library(identity outbound)
target_link_libraries(carbon_identity PRIVATE jwt-cpp::jwt-cpp OpenSSL::Crypto)
