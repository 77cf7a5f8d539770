add_folder_library(cobra_phases . USES cobra_support)
