add_library(cobra_paths STATIC
  cuts.c error.c graph.c numbering.c placement.c
  kinds.c cyclic.c forest.c preferential.c selective.c trace_coder.c)
