/* The text of a profile's source files, read when first asked for. */
#pragma once

#include "model/profile/profile.h"

/* Never NULL. If the file was not found it has no lines, and says where it was sought. */
const SourceText *source_get(Profile *profile, uint32_t source);

/* The same for a file that no frame names. */
uint32_t source_add(Profile *profile, const char *path, uint32_t dso);

/* The text of a frame's line, or NULL. */
const char *frame_line_text(Profile *profile, uint32_t frame);

/* Why the text may not be what was compiled, or NULL. */
const char *source_doubt(Profile *profile, uint32_t source);

static inline bool source_is_found(const SourceText *text)
{
    return text->bytes.items;
}
