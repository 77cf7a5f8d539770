find_library(COBRA_LIBIBERTY iberty REQUIRED)

add_library(cobra_driver STATIC backend.c
  ccache.c compile_log.c digest.c flags.c job.c prefix.c response_files.c translate.c tuned.c
  words.c)
target_link_libraries(cobra_driver PUBLIC cobra_profile ${COBRA_LIBIBERTY})
target_compile_definitions(cobra_driver PRIVATE COBRA_LLD="${LLVM_TOOLS_BINARY_DIR}/ld.lld")
set_source_files_properties(backend.c tuned.c PROPERTIES
  COMPILE_DEFINITIONS COBRA_LLVM_NUMBER=${LLVM_VERSION_MAJOR})

function(add_wrapper target name compiler)
  add_executable(${target} main.c)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(${target} PRIVATE WRAPPER_NAME="${name}" WRAPPED_COMPILER="${compiler}")
  target_link_libraries(${target} PRIVATE cobra_driver)
  install(TARGETS ${target} DESTINATION bin)
endfunction()

add_wrapper(cobra-cc cobra-cc ${COBRA_CLANG})
add_wrapper(cobra-cxx cobra-c++ ${COBRA_CLANGXX})
