foreach(part IN ITEMS families tuned_runs tokenizers inputs)
  netkiln_python_test(peers_pretrained_${part} test_${part}.py
                      sh -c [[exec env PATH="${PEERS:+$PEERS/bin:}$PATH" "$@"]] with_peers)
endforeach()
