set(messages ${CMAKE_CURRENT_BINARY_DIR}/pprof.pb-c)
add_custom_command(OUTPUT ${messages}.c ${messages}.h DEPENDS pprof.proto VERBATIM
  COMMAND ${COBRA_PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} pprof.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

add_folder_library(cobra_export . USES cobra_cli cobra_report PkgConfig::PROTOBUF_C PkgConfig::ZLIB)
target_sources(cobra_export PRIVATE ${messages}.c)
target_include_directories(cobra_export SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
