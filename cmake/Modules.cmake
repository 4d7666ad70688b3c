# netkiln_module(NAME [LIBRARY...]) compiles the current folder's sources, and those below it.
# Modules are object libraries, so libnetkiln holds, and exports, all that a plugin may call.
function(netkiln_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/(cli/main|module/module)\\.cpp$")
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

# Makes the target `netkiln_order`, which fails if a module includes or calls a later one.
function(netkiln_enforce_order)
  set(lines "")
  foreach(name IN LISTS ARGN)
    string(APPEND lines "${name};$<TARGET_OBJECTS:netkiln_${name}>\n")
    list(APPEND modules netkiln_${name} $<TARGET_OBJECTS:netkiln_${name}>)
  endforeach()
  set(order ${CMAKE_CURRENT_BINARY_DIR}/order)
  set(script ${PROJECT_SOURCE_DIR}/cmake/check_order.sh)
  file(GENERATE OUTPUT ${order}.txt CONTENT "${lines}")
  add_custom_command(OUTPUT ${order}.checked
    COMMAND ${script} ${CMAKE_NM} ${CMAKE_CURRENT_SOURCE_DIR} ${order}.txt
    COMMAND ${CMAKE_COMMAND} -E touch ${order}.checked
    DEPENDS ${script} ${order}.txt ${modules}
    COMMENT "Checking the order of the folders" VERBATIM)
  add_custom_target(netkiln_order DEPENDS ${order}.checked)
endfunction()
