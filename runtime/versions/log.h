/* The `switch` events of COBRA_LOG. */
#ifndef COBRA_RUNTIME_VERSIONS_LOG_H
#define COBRA_RUNTIME_VERSIONS_LOG_H

/* Call it once, at start-up: the program may change its folder or its environment later. */
void cobra_switch_log_open(const char *path);

/* Appends one line, if there is a log. It keeps no descriptor, and raises no signal. */
void cobra_switch_log_add(const char *region, unsigned from, unsigned to);

#endif
