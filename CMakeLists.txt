cmake_minimum_required(VERSION 3.25)
project(netkiln VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Neural-network experiments on CPUs, from a YAML file")

option(NETKILN_TESTS "Define the tests (target `tests`) and the benchmark's tools" ON)
option(NETKILN_WERROR "Treat warnings as errors" OFF)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)
include(cmake/Resources.cmake)

add_subdirectory(framework)
add_subdirectory(plugins)
include(cmake/Library.cmake)

add_executable(netkiln framework/cli/main.cpp)
set_target_properties(netkiln PROPERTIES UNITY_BUILD OFF)
target_link_libraries(netkiln PRIVATE netkiln_cli CLI11::CLI11)
netkiln_link_framework(netkiln)

add_subdirectory(framework/python)
include(cmake/Install.cmake)

if(NETKILN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
