netkiln_module(data nlohmann_json::nlohmann_json)

# Loaded when it is first needed. Its interface.hpp says why it is no part of libnetkiln.
add_library(netkiln_sentencepiece MODULE tokens/module/module.cpp)
target_link_libraries(netkiln_sentencepiece PRIVATE PkgConfig::SENTENCEPIECE)
set_target_properties(netkiln_sentencepiece PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(netkiln_data netkiln_sentencepiece)
