/* The time, and how fast the machine is. */
#ifndef COBRA_OPT_OPTIMIZE_CLOCK_H
#define COBRA_OPT_OPTIMIZE_CLOCK_H

double cobra_now_in_seconds(void);

/* Spins briefly, and returns the work done a second. It falls when other programs share the core.
 */
double cobra_measure_pace(void);

#endif
