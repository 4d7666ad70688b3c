netkiln_python_test(research_commands test_commands.py)
foreach(part IN ITEMS recipes transforms)
  netkiln_python_test(peers_research_${part} test_${part}.py
                      sh -c [[exec env PATH="${PEERS:+$PEERS/bin:}$PATH" "$@"]] with_peers)
endforeach()
