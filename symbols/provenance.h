/* Whether a file is the one that was mapped, where no build id was taken at the moment of mapping.
 */
#pragma once

#include "symbols/dso_description.h"

typedef struct {
    DsoStatus status;   /* DSO_FOUND, DSO_UNVERIFIED or DSO_MISMATCHED */
    const char *reason; /* a string constant that goes on from the file's path, unless it is found */
} FileVerdict;

/* Of the file at the DSO's path. If a build id was recorded for that path, the file has it. */
FileVerdict provenance_of_path(const DsoDescription *dso, const ElfFile *file);

/* Of a file that has the mapping's key. */
FileVerdict provenance_of_inode(const DsoDescription *dso, const ElfFile *file);

/* Of the build id that was recorded for the DSO's path, or of the path if there is none. */
FileVerdict provenance_of_conflict(const DsoDescription *dso);

bool was_written_after(const RecordingFacts *recording, const ElfFile *file);
