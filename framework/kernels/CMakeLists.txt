if(NOT DNNL_CPU_RUNTIME MATCHES "^(OMP|SEQ)$")
  message(FATAL_ERROR "The oneDNN in ${dnnl_DIR} runs on ${DNNL_CPU_RUNTIME}, whose threads netkiln "
                      "cannot control. Set dnnl_DIR to a build for OpenMP, such as Debian's.")
endif()

find_package(hwy CONFIG REQUIRED)

netkiln_module(kernels DNNL::dnnl OpenMP::OpenMP_CXX hwy::hwy)
get_target_property(sources netkiln_kernels SOURCES)
set(lane_sources ${sources})
list(FILTER sources EXCLUDE REGEX "/kernels/lanes/[^/]*$")
list(REMOVE_ITEM lane_sources ${sources})
set_property(TARGET netkiln_kernels PROPERTY SOURCES ${sources})

# Compiles lanes/ into the namespace NAME, for the target of Highway that the definitions select.
function(netkiln_unit name)
  netkiln_objects(lanes_${name} ${lane_sources})
  target_include_directories(netkiln_lanes_${name} PRIVATE ${PROJECT_SOURCE_DIR}/framework)
  target_compile_definitions(netkiln_lanes_${name} PRIVATE NETKILN_UNIT=${name} ${ARGN})
  target_link_libraries(netkiln_lanes_${name} PRIVATE hwy::hwy)
endfunction()

netkiln_unit(scalar HWY_COMPILE_ONLY_SCALAR)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  netkiln_unit(avx2 HWY_COMPILE_ONLY_STATIC HWY_BASELINE_TARGETS=HWY_AVX2)
  netkiln_unit(avx512 HWY_COMPILE_ONLY_STATIC HWY_BASELINE_TARGETS=HWY_AVX3)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  netkiln_unit(neon HWY_COMPILE_ONLY_STATIC HWY_BASELINE_TARGETS=HWY_NEON)
endif()
