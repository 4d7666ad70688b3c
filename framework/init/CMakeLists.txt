netkiln_module(init nlohmann_json::nlohmann_json)
