# For FetchContent and add_subdirectory. cobra_enable() runs COBRA while its project is being
# configured, and that project's flags must not reach COBRA. So it is built now, and apart.

function(_cobra_build_now source binary)
  message(STATUS "Building COBRA in ${binary}")
  if(LLVM_DIR)
    set(chosen_llvm "-DLLVM_DIR=${LLVM_DIR}")
  endif()
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  set(cmake "${CMAKE_COMMAND}" -E env --unset=CC --unset=CXX --unset=CFLAGS --unset=CXXFLAGS
            --unset=LDFLAGS --unset=MAKEFLAGS --unset=CMAKE_TOOLCHAIN_FILE "${CMAKE_COMMAND}")
  string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
  execute_process(OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY
    COMMAND ${cmake} -S "${source}" -B "${binary}" -G "${generator}" ${chosen_llvm})
  execute_process(OUTPUT_VARIABLE log ERROR_VARIABLE log RESULT_VARIABLE failed
    COMMAND ${cmake} --build "${binary}" --parallel ${cores})
  if(failed)
    message(NOTICE "${log}")
    message(FATAL_ERROR "COBRA could not be built.")
  endif()
endfunction()

_cobra_build_now("${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/prefix")
set(Cobra_DIR "${CMAKE_CURRENT_BINARY_DIR}/prefix/lib/cmake/Cobra" CACHE PATH "COBRA's package" FORCE)
include("${Cobra_DIR}/CobraConfig.cmake")
