# A folder includes and calls only those before it. `plugins` stands for the built-in components.
set(folders
    sdk
    support
    weights
    kernels
    formats
    formula
    plugins
    config
    engine
    probe
    loader
    data
    train
    init
    judge
    diagnosis
    archive
    distributed
    runner
    export
    predict
    sweep
    report
    library
    cli)

foreach(folder IN LISTS folders)
  if(NOT folder STREQUAL "plugins")
    add_subdirectory(${folder})
  endif()
endforeach()
netkiln_enforce_order(${folders})
