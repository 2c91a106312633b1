find_package(OpenSSL REQUIRED)
find_package(PostgreSQL REQUIRED)
find_library(MARIADB mariadb PATH_SUFFIXES mariadb REQUIRED)

carbon_library(connections tables outbound)
target_link_libraries(carbon_connections PRIVATE OpenSSL::SSL PostgreSQL::PostgreSQL ${MARIADB} ${CMAKE_DL_LIBS})
