netkiln_python_test(formula_commands test_commands.py)
foreach(part IN ITEMS random_formulas modules)
  netkiln_python_test(peers_formula_${part} test_${part}.py
                      sh -c [[exec env PATH="${PEERS:+$PEERS/bin:}$PATH" "$@"]] with_peers)
endforeach()
