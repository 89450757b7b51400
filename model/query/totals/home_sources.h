/* Code without a line of its own is put on line 0 of whatever file came before it, which says nothing. Such a frame is
 * taken to lie in the file of its function's first real line. */
#pragma once

#include "model/profile/profile.h"

/* For each frame, in new memory; NONE if no file is known. */
uint32_t *home_sources(const Profile *profile);
