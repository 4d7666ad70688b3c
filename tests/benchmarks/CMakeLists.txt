find_package(Threads REQUIRED)

add_executable(fma_peak EXCLUDE_FROM_ALL fma_peak.cpp)
target_link_libraries(fma_peak PRIVATE Threads::Threads)
# Whatever the build type, its sums must stay in registers and each a * b + c be one instruction.
target_compile_options(fma_peak PRIVATE -O2 -ffp-contract=fast -fno-sanitize=all)
