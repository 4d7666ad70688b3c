# The package loads this with ctypes, so one build serves every Python and needs none of its headers.
file(GLOB sources CONFIGURE_DEPENDS bridge/*.cpp)
add_library(netkiln_python MODULE ${sources})
target_link_libraries(netkiln_python PRIVATE nlohmann_json::nlohmann_json)
netkiln_link_framework(netkiln_python)
add_dependencies(netkiln_python netkiln)
set_target_properties(netkiln_python PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  INSTALL_RPATH $ORIGIN
  INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
# With RPATH in place of RUNPATH, a conda environment's libraries come before the system's older
# ones, which would break whatever is imported next.
target_link_options(netkiln_python PRIVATE LINKER:--disable-new-dtags
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

if(SKBUILD)
  install(TARGETS netkiln_python LIBRARY DESTINATION lib)
endif()

# The build folder's python/netkiln has a wheel's layout, so that it can be imported.
set(package ${PROJECT_BINARY_DIR}/python/netkiln)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/netkiln netkiln/*.*)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/netkiln/${module} ${package}/${module} SYMBOLIC)
endforeach()
foreach(folder IN ITEMS bin lib)
  file(CREATE_LINK ../../${folder} ${package}/${folder} SYMBOLIC)
endforeach()
