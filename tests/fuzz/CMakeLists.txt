# They link only with CARBON_SANITIZE. They are always declared, so that lint sees them.
foreach(target avro json path pgoutput pgwire sigv4)
  add_executable(fuzz-${target} ${target}_fuzzer.cc)
  target_include_directories(fuzz-${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(fuzz-${target} PRIVATE carbon_cli)
  target_link_options(fuzz-${target} PRIVATE -fsanitize=fuzzer)
  carbon_batch(fuzz-${target})
endforeach()
