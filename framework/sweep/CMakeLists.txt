netkiln_module(sweep nlohmann_json::nlohmann_json Boost::headers)
