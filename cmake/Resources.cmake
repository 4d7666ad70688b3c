# The library finds bin/, include/ and share/ beside its own lib/. This gives the build folder the
# layout of an installation, so that there is one way to find them and no path is compiled in.

# How a plugin is compiled, by netkiln itself and by netkiln_add_plugin(). Hidden names keep two
# plugins apart that happen to call a struct the same.
set(NETKILN_PLUGIN_FLAGS -O2 -ftree-vectorize ${NETKILN_MATH_FLAGS} -fvisibility=hidden
    -Wall -Werror=return-type)

# The hash of the headers is the plugins' ABI. Copying them makes an edit run CMake again.
set(sdk_folder ${PROJECT_SOURCE_DIR}/framework/sdk)
file(GLOB sdk_headers CONFIGURE_DEPENDS RELATIVE ${sdk_folder} ${sdk_folder}/netkiln/*.hpp)
set(sdk_hash "")
set(sdk_includes "")
foreach(header IN LISTS sdk_headers)
  configure_file(${sdk_folder}/${header} include/${header} COPYONLY)
  file(SHA256 ${sdk_folder}/${header} header_hash)
  string(SHA256 sdk_hash "${sdk_hash}${header_hash}")
  if(NOT header STREQUAL "netkiln/plugin.hpp")
    string(APPEND sdk_includes "#include <${header}>\n")
  endif()
endforeach()
string(SUBSTRING ${sdk_hash} 0 16 sdk_hash)
configure_file(cmake/sdk.hpp.in include/netkiln/sdk.hpp @ONLY)

# They keep their places, so that their relative paths to each other hold.
set(NETKILN_SHARED_FOLDERS configs experiments plugins/examples plugins/templates)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/netkiln/plugins)
foreach(folder IN LISTS NETKILN_SHARED_FOLDERS)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/netkiln/${folder}
       SYMBOLIC)
endforeach()
include(${CMAKE_CURRENT_LIST_DIR}/LintPlugins.cmake)
