netkiln_module(report nlohmann_json::nlohmann_json)

# The page's parts are compiled in, so the program needs no file beside it.
foreach(part IN ITEMS "chart_library;${CHART_JS}" "chart_licence;${CHART_JS_LICENCE}"
                      "page_style;page/style.css" "page_script;page/charts.js")
  list(POP_FRONT part variable path)
  file(READ ${path} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()
configure_file(page/parts.hpp.in page_parts.hpp @ONLY)
target_include_directories(netkiln_report SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
