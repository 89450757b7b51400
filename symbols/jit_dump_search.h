/* Finds the jitdump that a process announced by mapping it. */
#pragma once

#include "symbols/dso_description.h"
#include "symbols/jit_dump.h"
#include "symbols/search.h"

typedef struct {
    const char *path;             /* as recorded */
    DsoOrigin origin;             /* of that mapping */
    bool has_namesake;            /* another file was mapped at the same path, as in another container */
    const char *recording_folder; /* or NULL */
    uid_t recording_owner;
} JitAnnouncement;

/* The pid in a name of the form jit-PID.dump, or 0. */
uint32_t jit_dump_pid_of(const char *path);

/* Returns the path that the dump was read from, which the report owns, or NULL. */
const char *jit_dump_search(const DsoDescription *dso, const JitAnnouncement *announcement, SearchReport *report,
                            JitDump *dump);
