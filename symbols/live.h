/* The files of a recorded process that still runs, perhaps in a container, and perhaps with a deleted binary. */
#pragma once

#include "symbols/dso_files.h"

/* The file that the witness still has mapped from `path`, or NULL. */
ElfFile *live_open_binary(const DsoOrigin *origin, const char *path);

/* The path below the witness's root, or NULL if it is gone. */
char *live_path(const DsoOrigin *origin, const char *path);

/* Makes the search for the DSO's debug files include the witness's root. */
void live_extend_search(DsoFiles *dso);

/* Whether the process that generated the code is still the one with that pid. */
bool live_is_generator(const DsoOrigin *origin);
