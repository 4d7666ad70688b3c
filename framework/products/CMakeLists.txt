netkiln_module(products)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_property(TARGET netkiln_products PROPERTY SOURCES small.cpp)
endif()
