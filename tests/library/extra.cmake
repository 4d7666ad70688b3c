find_package(Threads REQUIRED)

# It is not linked to the library, and opens it as an interpreter would.
add_executable(test_private_host EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/hosts/private_host.cpp)
target_include_directories(test_private_host PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(test_private_host PRIVATE ${CMAKE_DL_LIBS})

add_executable(test_busy_host EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/hosts/busy_host.cpp)
target_include_directories(test_busy_host PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(test_busy_host PRIVATE Threads::Threads)
netkiln_link_framework(test_busy_host)

target_link_libraries(test_library PRIVATE OpenMP::OpenMP_CXX)
add_dependencies(test_library test_private_host test_busy_host)
