/* Where no build id shows that a file is the one that ran, tests the sampled addresses against its
 * code. */
#ifndef PROFILE_EVIDENCE_H
#define PROFILE_EVIDENCE_H

#include "profile/profile.h"

/* Gives each image that looks like another build its trouble. The images' samples must have been
 * counted. False when memory runs out. */
bool evidence_weigh(struct profio_profile *profile);

#endif
