netkiln_module(loader ${CMAKE_DL_LIBS})
