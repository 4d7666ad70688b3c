# A program that links to a library with sanitizers needs them too.
target_compile_definitions(test_install PRIVATE BUILD_FLAGS="${CMAKE_CXX_FLAGS}")
netkiln_python_test(install_manual test_manual.py)
