/* One format in the archive's coding, which also brings it back from the process that parsed it. */
#pragma once

#include "model/profile/builder.h"

void format_encode(const Profile *profile, Format format, Buffer *bytes);
/* Adds the format, or returns false if it makes no sense. */
bool format_decode(Cursor bytes, Profile *draft);
