netkiln_module(support OpenSSL::Crypto nlohmann_json::nlohmann_json)
