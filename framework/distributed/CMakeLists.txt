netkiln_module(distributed nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
