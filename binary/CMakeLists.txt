add_folder_library(cobra_binary . USES cobra_perf PkgConfig::ELF)
