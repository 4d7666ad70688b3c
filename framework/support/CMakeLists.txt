netkiln_module(support CURL::libcurl OpenSSL::Crypto TBB::tbb nlohmann_json::nlohmann_json
               ${CMAKE_DL_LIBS})
