# No row of data and no step of training passes through these folders, and GCC compiles them in
# little more than half the time at -Og. Any other folder is taken for a hot path.
set(light_modules config loader diagnosis archive export sweep report cli)
list(TRANSFORM light_modules PREPEND netkiln_)
foreach(module IN LISTS light_modules)
  target_compile_options(${module} PRIVATE "$<$<CONFIG:Release>:${NETKILN_QUICK_FLAGS}>")
endforeach()

# Of a template that several folders use, the linker keeps the first copy, so the light come last.
get_property(modules GLOBAL PROPERTY NETKILN_MODULES)
foreach(module IN LISTS light_modules)
  if(module IN_LIST modules)
    list(REMOVE_ITEM modules ${module})
    list(APPEND modules ${module})
  endif()
endforeach()
set_property(GLOBAL PROPERTY NETKILN_MODULES ${modules})

# The compiler limits its inlining by the size of a unit, and the innermost loops are tuned in these.
set_target_properties(netkiln_kernels netkiln_plugins PROPERTIES UNITY_BUILD_BATCH_SIZE 24)
