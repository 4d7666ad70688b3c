# The commands are tested from Python, whose own readers judge the CSV, JSON, XML and HTML.
foreach(part IN ITEMS sweep stored_sweep halving refit ablation heads compare plot loggers browser
                      diagnosis layer_log sequences forecasts hangup decisions explain mpi large_data archives
                      init_pretrained)
  netkiln_python_test(studies_${part} test_${part}.py)
endforeach()
foreach(part IN ITEMS slurm slurm_sites slurm_run)
  netkiln_python_test(studies_${part} test_${part}.py ${CMAKE_CURRENT_LIST_DIR}/local_cluster.sh)
endforeach()
# Debian's own Python has Pillow.
netkiln_python_test(studies_page test_page.py sh -c [[exec env PATH="/usr/bin:$PATH" "$@"]] with_pillow)
netkiln_python_test(studies_layer_peers test_layer_peers.py
                    sh -c [[exec env PATH="${PEERS:+$PEERS/bin:}$PATH" "$@"]] with_peers)
netkiln_python_test(studies_decision_peers test_decision_peers.py
                    sh -c [[exec env PATH="${PEERS:+$PEERS/bin:}$PATH" "$@"]] with_peers)
netkiln_python_test(studies_download test_download.py
                    sh -c [[exec env PATH="${PEERS:+$PEERS/bin:}$PATH" "$@"]] with_peers)
