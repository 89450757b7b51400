/* What `record` leaves beside a recording. Each has the recording's name and a suffix, and is renamed with it. */
#pragma once

#include <stdbool.h>

typedef enum { SIDE_LOG, SIDE_RUNTIMES, SIDE_FILES } SideFile;

/* In new memory. */
char *side_file_path(const char *recording, SideFile side);

/* Call it once for a finished recording, with those that were made for it. */
void side_files_tie(const char *recording, const bool is_made[SIDE_FILES]);

/* False for a file that merely has that name, or that has been changed since. */
bool side_file_is_tied(const char *recording, SideFile side);

/* Also true of a copy that is read with the recording, and so must move with it. */
bool side_file_belongs(const char *recording, SideFile side);
