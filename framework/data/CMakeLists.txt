netkiln_module(data nlohmann_json::nlohmann_json)
