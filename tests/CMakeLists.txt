find_package(Catch2 CONFIG REQUIRED)

# Tests are mostly set-up and assertions, which compile several times faster without -O2.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  add_compile_options(${NETKILN_TEST_FLAGS})
endif()

# A machine with AVX-512 runs a folder's tests a second time, with the kernels that most laptops get.
function(netkiln_test_with_avx2 folder)
  if(EXISTS /proc/cpuinfo)
    file(STRINGS /proc/cpuinfo wide REGEX "^flags.* avx512f" LIMIT_COUNT 1)
  endif()
  if(wide)
    add_test(NAME ${folder}_avx2 COMMAND test_${folder})
    set_tests_properties(${folder}_avx2 PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)
  endif()
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT EXCLUDE_FROM_ALL ${support_sources})
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(test_support PUBLIC . ../framework ../framework/sdk)
target_link_libraries(test_support PUBLIC Catch2::Catch2 fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PUBLIC CATCH_MAJOR=${Catch2_VERSION_MAJOR})
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\";BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\"")

# netkiln_python_test(NAME FILE [WRAPPER...]) runs a file of unittest cases beside the caller's own.
function(netkiln_python_test name file)
  add_test(NAME ${name} COMMAND ${ARGN} python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/support/unittests.py
                                ${CMAKE_CURRENT_LIST_DIR}/${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600
                       ENVIRONMENT NETKILN_PROGRAM=$<TARGET_FILE:netkiln>)
endfunction()

# Each folder with *_test.cpp files becomes one program, test_<folder>, and one CTest test.
add_custom_target(tests)
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(test_${folder} PRIVATE test_support)
  netkiln_link_framework(test_${folder})
  add_dependencies(test_${folder} netkiln)
  add_dependencies(tests test_${folder})
  add_test(NAME ${folder} COMMAND test_${folder})
  include(${folder}/extra.cmake OPTIONAL)
endforeach()
include(python/tests.cmake)
include(pretrained/tests.cmake)
include(research/tests.cmake)
get_directory_property(every_test TESTS)
set_tests_properties(${every_test} PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(benchmarks)
