netkiln_module(formats ZLIB::ZLIB LibArchive::LibArchive LibXml2::LibXml2 PNG::PNG
               PkgConfig::FORMATS)
