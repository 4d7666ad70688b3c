netkiln_module(weights OpenSSL::Crypto nlohmann_json::nlohmann_json PkgConfig::UNICODE)
