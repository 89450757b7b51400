/* The files of a recorded process that still runs, perhaps in a container, and perhaps with a deleted binary. */
#pragma once

#include "symbols/dso_description.h"

/* The file that the survivor still has mapped from `path`, or NULL. */
ElfFile *running_process_open_binary(const DsoOrigin *origin, const char *path);

/* The path below the survivor's root, or NULL if it is gone. */
char *running_process_path(const DsoOrigin *origin, const char *path);

/* Makes the search for the DSO's debug files include the survivor's root. */
void running_process_extend_search(DsoDescription *dso);

/* Whether the process that generated the code is still the one with that pid. */
bool running_process_is_generator(const DsoOrigin *origin);
