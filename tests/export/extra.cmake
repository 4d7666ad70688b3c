# ONNX's own checker and shape inference judge the files.
target_link_libraries(test_export PRIVATE onnx)
