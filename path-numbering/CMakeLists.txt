# The runtime's archive holds this object too.
add_library(cobra_trace_coder OBJECT trace_coder.c)
target_compile_options(cobra_trace_coder PRIVATE ${core_flags})

add_folder_library(cobra_paths . EXCEPT trace_coder.c USES cobra_support cobra_trace_coder)
