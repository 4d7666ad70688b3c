# bin/, lib/, include/ and share/ stay side by side under these names, whatever the system's custom
# is: the program and the library find the rest from their own places, so the tree can be moved.

include(CMakePackageConfigHelpers)
set(package share/cmake/netkiln)
configure_file(cmake/netkilnConfig.cmake.in ${package}/netkilnConfig.cmake @ONLY)
write_basic_package_version_file(${package}/netkilnConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)

# Libraries from outside the system's folders are found where the build found them. The build
# folder has the same paths, as CMake would pad others with an entry that means the current folder.
set_target_properties(netkiln netkiln_shared netkiln_sentencepiece PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(netkiln PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS netkiln netkiln_shared netkiln_sentencepiece
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib NAMELINK_COMPONENT development)
install(FILES framework/library/netkiln.h DESTINATION include)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/netkiln.pc DESTINATION lib/pkgconfig
        COMPONENT development)
install(DIRECTORY framework/sdk/netkiln DESTINATION include)
install(FILES ${PROJECT_BINARY_DIR}/include/netkiln/sdk.hpp DESTINATION include/netkiln)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${package}/ DESTINATION ${package} COMPONENT development)
foreach(folder IN LISTS NETKILN_SHARED_FOLDERS)
  install(DIRECTORY ${folder}/ DESTINATION share/netkiln/${folder} PATTERN results EXCLUDE)
endforeach()
install(FILES cmake/completion.bash DESTINATION share/bash-completion/completions RENAME netkiln)
install(DIRECTORY docs examples DESTINATION share/doc/netkiln)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION share/doc/netkiln OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The netkiln project")
set(CPACK_PACKAGE_DESCRIPTION
    "netkiln trains the network that a YAML file describes, on oneDNN, and keeps each
run in a folder from which it can be resumed, checked and reproduced.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ (>= 4:12) | clang (>= 1:14)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "ca-certificates, dataset-fashion-mnist, librsvg2-2, fonts-liberation")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, cmake, fortunes, openmpi-bin")
include(CPack)
