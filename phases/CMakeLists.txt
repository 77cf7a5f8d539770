add_library(cobra_phases STATIC
  distance.c global.c interval.c predictor.c signature.c table.c tracker.c)
