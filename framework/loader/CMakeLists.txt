netkiln_module(loader ${CMAKE_DL_LIBS})
list(JOIN NETKILN_PLUGIN_FLAGS " " flags)
target_compile_definitions(netkiln_loader PRIVATE NETKILN_PLUGIN_FLAGS="${flags}")
target_include_directories(netkiln_loader PRIVATE ${PROJECT_BINARY_DIR}/include)
