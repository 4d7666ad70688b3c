netkiln_module(formats ZLIB::ZLIB CURL::libcurl LibArchive::LibArchive PNG::PNG PkgConfig::FORMATS)
