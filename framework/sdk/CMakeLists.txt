netkiln_module(sdk)
target_include_directories(netkiln_sdk SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
