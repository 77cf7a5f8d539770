# The target profile-build, which takes its own build folder through generate, training and use.

# Notes a training command, if there is one. The target is added once all have been seen.
function(_cobra_plan_profile_build)
  get_property(is_planned GLOBAL PROPERTY _cobra_obstacle SET)
  if(NOT is_planned)
    _cobra_judge_compilers(obstacle)
    set_property(GLOBAL PROPERTY _cobra_obstacle "${obstacle}")
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _cobra_add_profile_build)
  endif()
  if(ARGC EQUAL 0)
    return()
  endif()
  set(arguments "${ARGN}")
  list(POP_FRONT arguments program)
  # Unlike TARGET_FILE, these do not make the plain program a dependency.
  if(TARGET "${program}")
    set(program "$<TARGET_FILE_DIR:${program}>/$<TARGET_FILE_NAME:${program}>")
  endif()
  set_property(GLOBAL APPEND PROPERTY _cobra_training
    COMMAND "${CMAKE_COMMAND}" -E env --unset=COBRA_PROFILE
            sh -c [[cd "$0" && exec "$@"]] "${CMAKE_CURRENT_SOURCE_DIR}" "${program}" ${arguments})
endfunction()

function(_cobra_add_profile_build)
  if(TARGET profile-build)
    return()
  endif()
  get_property(obstacle GLOBAL PROPERTY _cobra_obstacle)
  if(obstacle)
    add_custom_target(profile-build VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E echo "${obstacle}" COMMAND "${CMAKE_COMMAND}" -E false)
    return()
  endif()

  get_property(training GLOBAL PROPERTY _cobra_training)
  if(NOT training)
    set(training COMMAND "${CMAKE_COMMAND}" -E env --unset=COBRA_PROFILE "${CMAKE_CTEST_COMMAND}"
                 --build-config "$<CONFIG>" --no-tests=error --output-on-failure)
  endif()
  set(counts "${CMAKE_BINARY_DIR}/CMakeFiles/cobra-training")
  set(profile "${CMAKE_BINARY_DIR}/cobra.profile")
  set(configure "${CMAKE_COMMAND}" --log-level=WARNING "${CMAKE_BINARY_DIR}")
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  set(build "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=MAKELEVEL
            "${CMAKE_COMMAND}" --build "${CMAKE_BINARY_DIR}" --config "$<CONFIG>" --parallel ${cores})
  add_custom_target(profile-build VERBATIM USES_TERMINAL
    COMMAND ${configure} -DCOBRA_MODE=generate "-DCOBRA_PROFILE=${counts}"
    COMMAND ${build}
    # What the build itself ran is no part of the training.
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${counts}"
    ${training}
    COMMAND Cobra::opt merge -o "${profile}" "${counts}"
    COMMAND ${configure} -DCOBRA_MODE=use "-DCOBRA_PROFILE=${profile}"
    COMMAND ${build}
    COMMAND "${CMAKE_COMMAND}" -E echo "Optimised with ${profile}")
endfunction()
