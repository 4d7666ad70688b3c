add_custom_target(test_python DEPENDS netkiln_python)
add_dependencies(tests test_python)

set(package PYTHONPATH=${PROJECT_BINARY_DIR}/python "NETKILN_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
# Debian's own Python has pandas and scikit-learn.
foreach(part IN ITEMS runs memory predict sweeps estimators host manual stored large forecasts
                      pretrained)
  netkiln_python_test(python_${part} test_${part}.py
                      env ${package} sh -c [[exec env PATH="/usr/bin:$PATH" "$@"]] with_pandas)
endforeach()
netkiln_python_test(python_peers test_peers.py
                    env ${package} sh -c [[exec env PATH="${PEERS:+$PEERS/bin:}$PATH" "$@"]] with_peers)
