/* Node writes its jitdump, map and log to /tmp or its working folder. Those that it writes only
 * because of us lose their names at once, so that the command does not come upon them, and are kept with the recording.
 */
#pragma once

#include "ui/record/runtimes/kept_files.h"
#include "ui/record/runtimes/members.h"
#include "ui/record/runtimes/setup.h"

typedef struct {
    int watch; /* of inotify, or -1 */
    char *path;
} WatchedFolder;

/* Its process may still write it. */
typedef struct {
    int fd;
    int32_t pid;
    char *name;
} HeldFile;

typedef struct {
    const RuntimeSetup *setup;
    Members *members;
    KeptFiles *kept;
    int news;         /* can be read when a file has been made; or -1 */
    int script_watch; /* tells when a Node opens the script of the set-up; or -1 */
    bool has_seen_node;
    time_t started;
    bool has_unclaimed; /* there is a file of a process that has ended before its runtime was seen */
    VEC(WatchedFolder) folders;
    VEC(HeldFile) held;
} CodeFiles;

void code_files_start(CodeFiles *files, const RuntimeSetup *setup, Members *members, KeptFiles *kept);
void code_files_watch_folder_of(CodeFiles *files, int32_t pid);

/* Takes the new files, and copies those whose process has ended. */
void code_files_update(CodeFiles *files);

/* Takes and copies all, and frees the rest. `recording` has the command's processes and no others, or is NULL. */
void code_files_finish(CodeFiles *files, const char *recording);
