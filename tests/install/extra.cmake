# A program that links to a library with sanitizers needs them too.
target_compile_definitions(test_install PRIVATE BUILD_FLAGS="${CMAKE_CXX_FLAGS}")
