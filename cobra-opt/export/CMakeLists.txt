set(messages ${CMAKE_CURRENT_BINARY_DIR}/pprof.pb-c)
add_custom_command(OUTPUT ${messages}.c ${messages}.h DEPENDS pprof.proto VERBATIM
  COMMAND ${COBRA_PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} pprof.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cobra_export OBJECT ${sources} ${messages}.c)
target_include_directories(cobra_export SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cobra_export PUBLIC cobra_profile PkgConfig::JSON_C PkgConfig::PROTOBUF_C PkgConfig::ZLIB)
