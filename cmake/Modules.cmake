# netkiln_module(NAME [LIBRARY...]) compiles the current folder's sources, and those below it.
# Modules are object libraries, so the program holds, and exports, all that a plugin may call.
function(netkiln_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$")
  netkiln_objects(${name} ${sources})
  target_include_directories(netkiln_${name} PUBLIC ${PROJECT_SOURCE_DIR}/framework)
  target_compile_definitions(netkiln_${name} PUBLIC NETKILN_VERSION="${PROJECT_VERSION}")
  target_link_libraries(netkiln_${name} PRIVATE ${ARGN})
endfunction()

function(netkiln_objects name)
  add_library(netkiln_${name} OBJECT ${ARGN})
  target_include_directories(netkiln_${name} PUBLIC ${PROJECT_SOURCE_DIR}/framework/sdk)
  target_link_libraries(netkiln_${name} PUBLIC fmt::fmt)
  if(NOT name STREQUAL "cli")
    set_property(GLOBAL APPEND PROPERTY NETKILN_MODULES netkiln_${name})
  endif()
endfunction()

# Links everything but the command line into a program.
function(netkiln_link_framework program)
  get_property(modules GLOBAL PROPERTY NETKILN_MODULES)
  target_link_libraries(${program} PRIVATE ${modules})
  set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON)
endfunction()
