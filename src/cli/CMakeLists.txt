find_package(CLI11 CONFIG REQUIRED)
find_package(mimalloc CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)

carbon_library(cli api outbound)
target_link_libraries(carbon_cli PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)

add_executable(carbon main.cc)
target_compile_definitions(carbon PRIVATE CARBON_VERSION="${PROJECT_VERSION}")
target_link_libraries(carbon PRIVATE carbon_cli)
if(NOT CARBON_SANITIZE AND NOT CARBON_SANITIZE_THREADS)
  target_link_libraries(carbon PRIVATE mimalloc)
  target_compile_definitions(carbon PRIVATE CARBON_MIMALLOC)
endif()
