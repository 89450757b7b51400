/* What the user should hear of a profile that has just been loaded. */
#pragma once

#include "model/profile/builder.h"

void warn_of_dsos(Profile *draft);
/* Also of its DSOs. */
void warn_of_recording(Profile *draft);
void warn_of_futile_stitching(Profile *draft);
