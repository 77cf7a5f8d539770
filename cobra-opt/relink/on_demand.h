#ifndef COBRA_OPT_RELINK_ON_DEMAND_H
#define COBRA_OPT_RELINK_ON_DEMAND_H

#include "cobra-opt/relink/subject.h"

/* Takes every step at once, up to a verdict on a version for what the image does now. */
bool cobra_relink_on_demand(cobra_subject *subject, cobra_error *error);

#endif
