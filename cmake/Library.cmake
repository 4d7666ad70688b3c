# libnetkiln has every folder but the command line. Its C header and the SDK are public; the rest of
# what it exports serves the program, the Python module and the tests, which are built with it.

include(${CMAKE_CURRENT_LIST_DIR}/Optimization.cmake)
get_property(modules GLOBAL PROPERTY NETKILN_MODULES)
add_library(netkiln_shared SHARED)
target_link_libraries(netkiln_shared PUBLIC ${modules})
add_dependencies(netkiln_shared netkiln_order)

set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(netkiln_shared PROPERTIES
  OUTPUT_NAME netkiln
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${exports})
# Its calls of its own functions are direct, as in a program. It stays after dlclose, as its threads do.
target_link_options(netkiln_shared PRIVATE
  LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
# Caches tell builds apart by this hash, which not every compiler asks for by itself.
target_link_options(netkiln_shared PRIVATE LINKER:--build-id)

configure_file(framework/library/netkiln.h include/netkiln.h COPYONLY)
configure_file(cmake/netkiln.pc.in lib/pkgconfig/netkiln.pc @ONLY)

function(netkiln_link_framework client)
  target_link_libraries(${client} PRIVATE netkiln_shared)
endfunction()
