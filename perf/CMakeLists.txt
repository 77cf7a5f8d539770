add_folder_library(cobra_perf . USES cobra_profile ${PFM_LIBRARY})
