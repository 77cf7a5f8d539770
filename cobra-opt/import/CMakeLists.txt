add_library(cobra_import STATIC
  history.c linked_units.c measures.c perf_file.c programs.c record_stream.c recording.c replay.c)
target_link_libraries(cobra_import PUBLIC cobra_sampling)
