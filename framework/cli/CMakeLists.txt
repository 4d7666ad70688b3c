netkiln_module(cli nlohmann_json::nlohmann_json)
