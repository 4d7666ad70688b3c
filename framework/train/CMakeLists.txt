netkiln_module(train PkgConfig::FORMATS)
