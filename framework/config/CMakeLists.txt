netkiln_module(config yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json nlohmann_json::nlohmann_json PkgConfig::FORMATS)
