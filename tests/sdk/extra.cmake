netkiln_test_with_avx2(sdk)

add_library(test_tbb_onednn MODULE EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/preload/tbb_onednn.cpp)
target_link_libraries(test_tbb_onednn PRIVATE DNNL::dnnl)
target_compile_options(test_tbb_onednn PRIVATE -fno-sanitize=all)
target_link_options(test_tbb_onednn PRIVATE -fno-sanitize=all)
add_dependencies(test_sdk test_tbb_onednn)
target_compile_definitions(test_sdk PRIVATE TBB_ONEDNN="$<TARGET_FILE:test_tbb_onednn>")
