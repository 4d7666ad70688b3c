# The commands are tested from Python, whose own readers judge the CSV, JSON, XML and HTML.
foreach(part IN ITEMS sweep compare plot loggers page slurm)
  set(command python3 -B ${CMAKE_CURRENT_LIST_DIR}/test_${part}.py)
  if(part STREQUAL "slurm")
    list(PREPEND command ${CMAKE_CURRENT_LIST_DIR}/local_cluster.sh)
  endif()
  add_test(NAME studies_${part} COMMAND ${command})
  set_tests_properties(studies_${part} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                       ENVIRONMENT NETKILN_PROGRAM=$<TARGET_FILE:netkiln>)
endforeach()
