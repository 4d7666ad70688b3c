# ONNX's own checker and shape inference judge the files.
target_link_libraries(test_export PRIVATE ONNX::onnx)
# <sys/mman.h> defines MAP_TYPE, which is also a name in ONNX's headers.
set_source_files_properties(export/onnx_file.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(name peers raw raw_recipe)
  netkiln_python_test(export_${name} test_${name}.py
                      sh -c [[exec env PATH="${PEERS:+$PEERS/bin:}$PATH" "$@"]] with_peers)
endforeach()
