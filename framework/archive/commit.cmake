# Writes the commit of the sources at ROOT to OUTPUT, unless OUTPUT has it already.
execute_process(
  COMMAND git --git-dir=.git --no-optional-locks describe --always --dirty --abbrev=40 --exclude=*
  WORKING_DIRECTORY ${ROOT} OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT}
     CONTENT "namespace netkiln {\nconst char* source_commit() { return \"${commit}\"; }\n}\n")
