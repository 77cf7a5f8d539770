add_library(cobra_phases STATIC distance.c signature.c)
