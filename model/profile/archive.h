/* A whole profile in one portable file. docs/formats.md describes the format. */
#pragma once

#include "model/profile/profile.h"

bool archive_is_in(const Input *input);

/* Fills an empty profile. Nothing in the file is trusted. */
bool archive_read(const Input *input, Profile *profile, Error *error);
void archive_write(Profile *profile, bool with_sources, Buffer *file);

/* The same without the header and the compression around it. */
bool archive_decode(Cursor payload, Profile *profile);
