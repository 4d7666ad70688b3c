set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# These let loops vectorize without changing a result. Users' plugins get the same.
set(NETKILN_MATH_FLAGS -fopenmp-simd -fno-math-errno -fno-trapping-math -ffp-contract=off)
add_compile_options(${NETKILN_MATH_FLAGS} -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)

# With these, the shared library's code is inlined and called as a program's would be.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-fno-semantic-interposition)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports overlaps inside std::string that cannot happen, and takes the parts of a unity
  # build for headers.
  add_compile_options(-Wno-restrict -Wno-subobject-linkage)
  # What compiles soonest, even before -O0. It does not follow values far enough for that warning.
  set(NETKILN_QUICK_FLAGS -Og -Wno-maybe-uninitialized)
  set(NETKILN_TEST_FLAGS ${NETKILN_QUICK_FLAGS})
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    # It suspects every reference from a function that was given a temporary, such as a cache's key.
    add_compile_options(-Wno-dangling-reference)
  endif()
else()
  # `omp simd` is a request: a loop that stays scalar is still right.
  add_compile_options(-Wno-pass-failed)
  set(NETKILN_QUICK_FLAGS -O1)
  set(NETKILN_TEST_FLAGS -O0)
endif()
if(NETKILN_WERROR)
  add_compile_options(-Werror)
endif()
