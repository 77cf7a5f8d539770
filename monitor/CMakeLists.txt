# `cobra-opt import` and re-linking use its samplers and its log.
add_folder_library(cobra_monitor . EXCEPT main.c USES cobra_binary PkgConfig::JSON_C)

add_executable(cobra-monitor main.c)
target_compile_definitions(cobra-monitor PRIVATE COBRA_VERSION="${PROJECT_VERSION}")
target_link_libraries(cobra-monitor PRIVATE cobra_monitor)

install(TARGETS cobra-monitor DESTINATION bin)
