if(NOT DNNL_CPU_RUNTIME MATCHES "^(OMP|SEQ)$")
  message(FATAL_ERROR "The oneDNN in ${dnnl_DIR} runs on ${DNNL_CPU_RUNTIME}, whose threads netkiln "
                      "cannot control. Set dnnl_DIR to a build for OpenMP, such as Debian's.")
endif()

netkiln_module(kernels DNNL::dnnl OpenMP::OpenMP_CXX)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  get_target_property(sources netkiln_kernels SOURCES)
  list(FILTER sources EXCLUDE REGEX "/products/(narrow|packing|panels)\\.cpp$")
  set_property(TARGET netkiln_kernels PROPERTY SOURCES ${sources})
endif()
