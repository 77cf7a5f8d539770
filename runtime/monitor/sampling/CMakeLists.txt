pkg_check_modules(ELF REQUIRED IMPORTED_TARGET GLOBAL libelf libdw)
find_library(PFM_LIBRARY pfm REQUIRED)

file(GLOB context_sources CONFIGURE_DEPENDS contexts/*.c)
add_library(cobra_sampling STATIC ${context_sources}
  accounting.c attribution.c binary.c burst.c choice.c code_map.c devices.c events.c forks.c line_table.c
  points.c predictor.c process.c record.c ring.c seats.c sections.c sharing.c skid.c thread.c
  watch.c watch_plan.c)
target_link_libraries(cobra_sampling PUBLIC cobra_profile PkgConfig::ELF ${PFM_LIBRARY})
