add_folder_library(cobra_support . USES PkgConfig::XXHASH ${COBRA_LIBIBERTY} Threads::Threads)
target_include_directories(cobra_support PUBLIC ${UTHASH_INCLUDE_DIR})
