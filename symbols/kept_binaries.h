/* Copies of binaries that were deleted or replaced while `cgbrowse record` ran, such as an unloaded plugin. perf fills
 * its cache only at the end, when they are gone. They lie in that cache, under what their mappings tell of them. */
#pragma once

#include "base/search_options.h"
#include "symbols/dso_description.h"

/* A mapping has a build id or else a key. In new memory. */
char *kept_binary_path(const SearchOptions *search, const BuildId *id, const FileKey *key, const char *mapped_path);

/* False with errno set. */
bool kept_binary_store(const char *place, const ElfFile *file);

/* The copy of the very file that was mapped, or NULL. */
ElfFile *kept_binary_by_key(const SearchOptions *search, const DsoOrigin *origin, const char *mapped_path);
