/* cobra-cc includes this only when ccache preprocesses a file to hash it. It puts a digest of the
 * flags, the plugin and the profile into the output. */
#line 1 COBRA_INTERNAL_DIGEST
