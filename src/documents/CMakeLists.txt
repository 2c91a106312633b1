find_package(yaml-cpp CONFIG REQUIRED)

carbon_library(documents loading ontology pipelines)
target_link_libraries(carbon_documents PRIVATE yaml-cpp::yaml-cpp)
