netkiln_module(report nlohmann_json::nlohmann_json)

# page_part(VARIABLE FILE...): the page's parts are compiled in, so the program needs no file beside it.
macro(page_part variable)
  set(${variable} "")
  foreach(path IN ITEMS ${ARGN})
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/page/parts)
    file(READ ${path} text)
    string(APPEND ${variable} "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
endmacro()

page_part(chart_library ${CHART_JS})
page_part(chart_licence ${CHART_JS_LICENCE})
page_part(page_layout layout.html)
page_part(page_style style.css)
page_part(narrow_results narrow_results.css)
page_part(page_script charts.js curves.js effects.js halving.js layers.js forecasts.js answers.js
          fit.js)
configure_file(page/parts.hpp.in page_parts.hpp @ONLY)
target_include_directories(netkiln_report SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
