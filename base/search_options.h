/* What the user has said of where to look for binaries, debug files, kernel symbols and sources. */
#pragma once

#include "base/intern.h"
#include "base/progress.h"
#include "base/vec.h"

typedef struct {
    const char *symfs, *buildid_dir, *kallsyms, *vmlinux; /* any may be NULL */
    const char *runtime_folder;                           /* where `record` has put jitdumps and maps, or NULL */
    StringVec debug_dirs;
    StringVec source_maps; /* each OLD=NEW */
    bool no_debuginfod;
    bool force;                     /* trust JIT maps that belong to other users */
    bool skips_lines;               /* nothing will show them, and decoding them is a third of a load */
    const Interner *known_binaries; /* the paths at which other inputs have found ELF files, or NULL */
    struct Downloads *downloads;    /* if set, nobody waits for debuginfod */
    Progress *progress;
} SearchOptions;
