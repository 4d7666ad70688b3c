find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(dnnl CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(PNG REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG REQUIRED)
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET libjpeg libtiff-4>=4.5 libwebpdemux libwebp libexif
                  libutf8proc)
pkg_check_modules(UNICODE REQUIRED IMPORTED_TARGET libutf8proc libpcre2-8>=10.40)
pkg_check_modules(SENTENCEPIECE REQUIRED IMPORTED_TARGET sentencepiece)
find_library(CCTZ_LIBRARY cctz REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

# The file must be whole by itself, which in npm's Chart.js 4 only the UMD build is.
find_file(CHART_JS NAMES chart.umd.min.js chart.umd.js chart.min.js PATHS ${PROJECT_SOURCE_DIR}
          PATH_SUFFIXES share/javascript/chart.js share/nodejs/chart.js/dist
                        lib/node_modules/chart.js/dist node_modules/chart.js/dist)
if(NOT EXISTS "${CHART_JS}")
  message(FATAL_ERROR "Reports need Chart.js. Install libjs-chart.js, or run `npm install --no-save "
                      "chart.js` in the checkout, or name its file with -DCHART_JS=FILE.")
endif()
cmake_path(GET CHART_JS PARENT_PATH chart_folder)
find_file(CHART_JS_LICENCE NAMES LICENSE.md copyright NO_DEFAULT_PATH
          PATHS ${chart_folder} ${chart_folder}/.. ${chart_folder}/../../doc/libjs-chart.js)
if(NOT EXISTS "${CHART_JS_LICENCE}")
  message(FATAL_ERROR "Reports hold the licence of Chart.js, which is not beside ${CHART_JS}. "
                      "Name it with -DCHART_JS_LICENCE=FILE.")
endif()

# Debian 12's versions name their targets without a namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
if(NOT TARGET ONNX::onnx)
  add_library(ONNX::onnx ALIAS onnx)
  add_library(ONNX::onnx_proto ALIAS onnx_proto)
endif()
