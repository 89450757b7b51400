/* Short names for functions. Among those that can be on screen together, no two are the same. */
#pragma once

#include "model/profile/profile.h"

/* NULL if the function has no frame with that setting. All labels are made on the first call. */
const char *function_label(Profile *profile, uint32_t function, bool no_inline);
