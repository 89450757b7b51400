/* The file that perf writes, with its side files. An older one becomes FILE.old, and a recording that fails puts
 * everything back. */
#pragma once

#include "base/error.h"
#include "model/load/record/growing_file.h"
#include "ui/record/side_files.h"

#include <limits.h>

/* What is displaced is removed if the recording succeeds. */
typedef enum { KEPT, DISPLACED_FILE, DISPLACED_FOLDER } RenamingFate;

typedef struct {
    char *from, *to;
    RenamingFate fate;
} Renaming;

typedef struct {
    char *path, *old; /* NULL for what is no regular file */
    bool wants_side[SIDE_FILES], has_side[SIDE_FILES];
    VEC(Renaming) renamings;
    int reservation; /* keeps other runs off the file while any process has it open; or -1 */
    bool has_old, was_empty;
    uint64_t size, largest_growth;
} DataFile;

typedef enum { FILE_ABSENT, FILE_PARTIAL, FILE_WHOLE } DataFileState;

typedef struct {
    DataFileState fate;
    int write_problem; /* an errno, or 0 */
    RecordingTally tally;
    uint64_t size;
    char path[PATH_MAX], side_paths[SIDE_FILES][PATH_MAX]; /* where they are now; empty for none */
} FileOutcome;

/* Checks that the file can be written, and changes nothing. */
bool data_file_check(DataFile *file, const char *name, Error *error);

/* Also frees the names of the side files that are wanted, and notes what that takes. If it succeeds,
 * data_file_settle must follow. */
bool data_file_make_room(DataFile *file, Warnings *notes, Error *error);

/* A descriptor to write it with, or -1 if it is not wanted, has been made already or cannot be. */
int data_file_create_side(DataFile *file, SideFile side);

/* Call it at even intervals. True if perf has to stop now to have room to finish the file. */
bool data_file_fills_disk(DataFile *file);

/* `status` is perf's, as from waitpid. */
FileOutcome data_file_settle(const DataFile *file, int status, bool filled_disk);
void data_file_free(DataFile *file);
