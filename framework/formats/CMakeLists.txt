netkiln_module(formats ZLIB::ZLIB CURL::libcurl LibArchive::LibArchive LibXml2::LibXml2 PNG::PNG
               PkgConfig::FORMATS)
