netkiln_module(predict nlohmann_json::nlohmann_json)
