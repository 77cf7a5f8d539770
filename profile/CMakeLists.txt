add_folder_library(cobra_profile . USES cobra_paths cobra_phases PkgConfig::ZSTD)
