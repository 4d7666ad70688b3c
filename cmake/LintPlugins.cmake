# The example plugins and the templates are compiled only by their users, so no target would show
# them to clang-tidy. This one does, and is never built by default. It is one file with a namespace
# for each plugin, as clang-tidy spends most of its time on the headers that they share.
file(GLOB lint_plugins CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     plugins/examples/*.cpp plugins/templates/*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lint_plugins})
set(lint_headers "")
set(lint_bodies "")
foreach(plugin IN LISTS lint_plugins)
  file(STRINGS ${plugin} includes REGEX "^#include <")
  list(APPEND lint_headers ${includes})
  string(MAKE_C_IDENTIFIER ${plugin} id)
  string(APPEND lint_bodies "namespace ${id} {\n#include \"${PROJECT_SOURCE_DIR}/${plugin}\"\n}\n")
endforeach()
list(REMOVE_DUPLICATES lint_headers)
list(JOIN lint_headers "\n" lint_headers)
file(CONFIGURE OUTPUT lint_plugins.cpp @ONLY CONTENT [[
@lint_headers@
#undef NETKILN_PLUGIN
#define NETKILN_PLUGIN(name) void add_components(::netkiln::Registry& registry)
@lint_bodies@]])

add_library(lint_plugins OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/lint_plugins.cpp)
target_include_directories(lint_plugins PRIVATE framework/sdk ${PROJECT_BINARY_DIR}/include)
set_target_properties(lint_plugins PROPERTIES UNITY_BUILD OFF)
