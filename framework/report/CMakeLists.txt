netkiln_module(report nlohmann_json::nlohmann_json)
