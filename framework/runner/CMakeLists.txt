netkiln_module(runner nlohmann_json::nlohmann_json)
