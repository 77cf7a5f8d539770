/* How fast the machine is. */
#ifndef COBRA_OPT_OPTIMIZE_PACE_H
#define COBRA_OPT_OPTIMIZE_PACE_H

/* Spins briefly, and returns the work done a second. It falls when other programs share the core.
 */
double cobra_measure_pace(void);

#endif
