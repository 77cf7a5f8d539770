/* Works out what the events of a recording measure. */
#ifndef COBRA_OPT_IMPORT_MEASURES_H
#define COBRA_OPT_IMPORT_MEASURES_H

#include "cobra-opt/import/recording.h"

/* Sets each event's `measures`. They stay zero for one that tells of neither time nor memory, and
 * for a second clock. */
void cobra_assign_measures(cobra_recording *recording);

#endif
