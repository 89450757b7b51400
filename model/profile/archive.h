/* A whole profile in one portable file. docs/internals/archive-layout.md describes the format. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "model/profile/builder.h"

enum { ARCHIVE_VERSION = 3 };

bool archive_has_magic(const void *start, size_t size);
/* Fills a new draft. Nothing in the file is trusted. If more follows the archive, `place` is made to end with it. */
bool archive_read(int fd, Range *place, Profile *draft, Error *error);
/* The same without the header and the compression around it. */
bool archive_decode(Cursor payload, uint32_t version, Profile *draft, Error *error);

/* Without a reader, no source text is stored. */
void archive_write(const Profile *profile, SourceReader *read_source, void *context, Buffer *file);
