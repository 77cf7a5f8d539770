/* The wrappers include this only when a compiler cache or distcc preprocesses a file. It puts
 * COBRA_FLAGS and a digest of the flags, the plugin and the profile into the output. */
#line 1 COBRA_INTERNAL_MARK
