netkiln_module(formats ZLIB::ZLIB LibArchive::LibArchive LibXml2::LibXml2 PNG::PNG
               PkgConfig::FORMATS ${CCTZ_LIBRARY})

# Loaded when it is first needed. Its interface.hpp says why it is no part of libnetkiln.
add_library(netkiln_sentencepiece MODULE text/module/module.cpp)
target_link_libraries(netkiln_sentencepiece PRIVATE PkgConfig::SENTENCEPIECE)
set_target_properties(netkiln_sentencepiece PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(netkiln_formats netkiln_sentencepiece)
