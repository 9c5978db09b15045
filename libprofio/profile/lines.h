/* Gives a profile's locations their source lines. */
#ifndef PROFILE_LINES_H
#define PROFILE_LINES_H

#include "profile/profile.h"

/* False when memory runs out. */
bool lines_read(struct profio_profile *profile);

#endif
