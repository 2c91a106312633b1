find_package(yaml-cpp CONFIG REQUIRED)

carbon_library(ontology connections policies quality)
target_link_libraries(carbon_ontology PRIVATE yaml-cpp::yaml-cpp)
