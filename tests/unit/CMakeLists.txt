find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(carbon-unit-tests ${sources})
foreach(folder IN LISTS CARBON_FOLDERS)
  target_link_libraries(carbon-unit-tests PRIVATE carbon_${folder})
endforeach()
target_link_libraries(carbon-unit-tests PRIVATE GTest::gmock_main rapidcheck)
carbon_batch(carbon-unit-tests)
target_include_directories(carbon-unit-tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# Test bodies compile several times faster unoptimized, and the code under test is still the release build.
target_compile_options(carbon-unit-tests PRIVATE -O0)
target_precompile_headers(carbon-unit-tests PRIVATE ${CARBON_COMMON_HEADERS} <gmock/gmock.h> <gtest/gtest.h>)
# RapidCheck's headers use std::aligned_storage.
set_source_files_properties(iceberg/table_property_test.cc PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
