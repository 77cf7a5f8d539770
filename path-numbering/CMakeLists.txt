add_library(cobra_paths STATIC cuts.c error.c graph.c numbering.c placement.c)
