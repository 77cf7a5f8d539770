/* The adaptive images of this process, their versions, and the requests that change them. */
#ifndef COBRA_RUNTIME_RELINK_IMAGES_H
#define COBRA_RUNTIME_RELINK_IMAGES_H

#include "runtime/relink/control_block.h"

/* The functions that take a control block copy the version list to it. */
void cobra_images_add(cobra_control_block *control, const void *header, uint32_t *epoch);
void cobra_images_remove(cobra_control_block *control, const void *header);

/* Carries out the control block's request, and fills in its problem. */
void cobra_images_serve(cobra_control_block *control);

bool cobra_images_are_on_trial(void);
void cobra_images_end_trials(cobra_control_block *control);

/* Around a fork, so that the child finds neither slots nor a library half done. */
void cobra_images_hold(void);
void cobra_images_release(bool is_child);

#endif
