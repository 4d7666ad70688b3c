# A folder includes only from those before it. tests/structure checks that against this list.
set(folders
    sdk
    support
    products
    onednn
    formats
    config
    probe
    loader
    data
    engine
    train
    archive
    predict
    sweep
    report
    export
    cli)

foreach(folder IN LISTS folders)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
