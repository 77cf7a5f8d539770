add_subdirectory(sampling)

add_executable(cobra-monitor
  archive.c block.c discovery.c history.c images.c lock.c log.c main.c pace.c process.c recorder.c
  regions.c thread.c values.c watch.c)
target_compile_definitions(cobra-monitor PRIVATE COBRA_VERSION="${PROJECT_VERSION}")
target_link_libraries(cobra-monitor PRIVATE cobra_sampling cobra_profile PkgConfig::JSON_C)

install(TARGETS cobra-monitor DESTINATION bin)
