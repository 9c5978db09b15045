/* Accounts for the stacks: in the ledger of their event, and with each image that they touch. */
#ifndef PROFILE_LEDGER_H
#define PROFILE_LEDGER_H

#include "profile/profile.h"

/* False when memory runs out. */
bool ledger_account(struct profio_profile *profile);

#endif
