netkiln_module(archive nlohmann_json::nlohmann_json LibArchive::LibArchive ZLIB::ZLIB)

# Every build looks at the commit, and a new one recompiles only this file.
set(commit_source ${CMAKE_CURRENT_BINARY_DIR}/commit.cpp)
add_custom_target(netkiln_commit
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_source}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake
  BYPRODUCTS ${commit_source} VERBATIM)
target_sources(netkiln_archive PRIVATE ${commit_source})
set_source_files_properties(${commit_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

target_compile_definitions(netkiln_archive PRIVATE
  NETKILN_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
  NETKILN_BUILD_TYPE="$<CONFIG>"
  NETKILN_TBB_VERSION="${TBB_VERSION}"
  NETKILN_YAML_VERSION="${yaml-cpp_VERSION}"
  NETKILN_JSON_VERSION="${nlohmann_json_VERSION}")
