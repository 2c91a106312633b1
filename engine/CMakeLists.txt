find_package(Arrow CONFIG REQUIRED)
find_library(ICONV iconv REQUIRED)  # the toolchain's, which unlike the C library's loads no modules
find_package(Parquet CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_library(SECCOMP seccomp REQUIRED)

# When configuring, so that the lint preset, which builds no source, has the header too.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS spark/connect.proto)
if(${CMAKE_CURRENT_SOURCE_DIR}/spark/connect.proto IS_NEWER_THAN ${generated}/connect.pb.cc)
  file(MAKE_DIRECTORY ${generated})
  execute_process(COMMAND protoc --cpp_out=${generated} connect.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/spark COMMAND_ERROR_IS_FATAL ANY)
endif()
set_source_files_properties(${generated}/connect.pb.cc PROPERTIES COMPILE_OPTIONS -w)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(carbon-engine ${sources} ${generated}/connect.pb.cc)
set(duckdb $ENV{CARBON_DUCKDB})
target_include_directories(carbon-engine PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(carbon-engine SYSTEM PRIVATE ${generated} ${duckdb}/include)
target_link_libraries(carbon-engine PRIVATE carbon_sql carbon_outbound
  Arrow::arrow_shared Parquet::parquet_shared gRPC::grpc++ protobuf::libprotobuf ${ICONV} ${SECCOMP}
  ${duckdb}/lib/libduckdb.so ${CMAKE_DL_LIBS})
target_precompile_headers(carbon-engine PRIVATE ${CARBON_COMMON_HEADERS} <arrow/record_batch.h> <arrow/type.h>)
carbon_batch(carbon-engine)
foreach(file functions.txt postgres/empty_tables.sql postgres/functions.sql postgres/information_schema.sql postgres/relations.sql)
  carbon_embed(carbon-engine duckdb/${file})
endforeach()
# As its libraries were built: their headers differ with it.
target_compile_definitions(carbon-engine PRIVATE NDEBUG)
