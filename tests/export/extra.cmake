# ONNX's own checker and shape inference judge the files.
target_link_libraries(test_export PRIVATE ONNX::onnx)

netkiln_python_test(export_peers test_peers.py
                    sh -c [[exec env PATH="${PEERS:+$PEERS/bin:}$PATH" "$@"]] with_peers)
