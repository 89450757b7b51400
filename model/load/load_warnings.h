/* What the user should hear of a profile that has just been loaded. */
#pragma once

#include "model/profile/builder.h"

void warn_of_dsos(ProfileBuilder *builder);
/* Also of its DSOs. */
void warn_of_recording(ProfileBuilder *builder);
void warn_of_futile_stitching(ProfileBuilder *builder);
