find_package(Threads REQUIRED)

add_executable(fma_peak EXCLUDE_FROM_ALL fma_peak.cpp)
target_link_libraries(fma_peak PRIVATE Threads::Threads)
# Whatever the build type, its sums must stay in registers and each a * b + c be one instruction.
target_compile_options(fma_peak PRIVATE -O2 -ffp-contract=fast -fno-sanitize=all)

# Only where onnxruntime_DIR is set, as serving.sh does.
find_package(onnxruntime CONFIG QUIET NO_DEFAULT_PATH)
if(onnxruntime_FOUND)
  add_executable(serving EXCLUDE_FROM_ALL serving.cpp)
  target_include_directories(serving PRIVATE ${PROJECT_BINARY_DIR}/include)
  # conda-forge's package has the headers a level below where it says.
  target_include_directories(serving SYSTEM PRIVATE
    $<TARGET_PROPERTY:onnxruntime::onnxruntime,INTERFACE_INCLUDE_DIRECTORIES>/core/session)
  target_link_libraries(serving PRIVATE onnxruntime::onnxruntime)
  target_compile_options(serving PRIVATE -O2)
  netkiln_link_framework(serving)
endif()
