find_package(OpenSSL REQUIRED)

carbon_library(http base)
target_link_libraries(carbon_http PRIVATE OpenSSL::SSL)
# GCC does not see that Asio's coroutine frames are freed by the function that matches their allocator.
set_source_files_properties(connection.cc PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
