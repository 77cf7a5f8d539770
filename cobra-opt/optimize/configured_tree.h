/* CMake, Meson and libtool keep the compiler that a build folder was configured with, whatever $CC
 * says later. These find the folder that a build command may have meant, and print the commands
 * that make it fit for `cobra-opt optimize`. */
#ifndef COBRA_OPT_OPTIMIZE_CONFIGURED_TREE_H
#define COBRA_OPT_OPTIMIZE_CONFIGURED_TREE_H

/* For a build that compiled nothing with the wrappers, as under CMake or Meson. */
void cobra_advise_on_idle_build(const char *build_command);

/* For an instrumented build that failed, as it does when libtool links with another compiler. */
void cobra_advise_on_failed_build(const char *build_command);

#endif
