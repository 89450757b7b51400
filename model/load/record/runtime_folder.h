/* The folder in which `record` keeps what runtimes have said of their code: jitdumps and maps under their usual names,
 * JFR's files, and the text files below. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/file_key.h"
#include "base/map.h"
#include "base/vec.h"

/* After the name of the recording. */
#define RUNTIME_FOLDER_SUFFIX ".runtimes"

#define RUNTIME_RECORDING "recording" /* its size, and the time of day at which its clock read 0, in nanoseconds */
#define RUNTIME_NOTES "notes"         /* a warning on each line */
#define RUNTIME_THREADS "threads"     /* on each line a tid, and that which the thread has in its container */
#define RUNTIME_HIDDEN_LOOPS "hidden-loops"   /* on each line a pid, and a method whose loops JFR cannot see, or * */
#define RUNTIME_PYTHON_STACKS "python.stacks" /* see python_samples.h */

typedef struct {
    const char *path; /* NULL if the recording has none; it is never freed, as search options outlive their load */
    WallTime clock_origin;
    bool has_jfr, has_hidden_loops;
} RuntimeFolder;

/* A folder that was left for another recording of that name is not found. */
RuntimeFolder runtime_folder_find(const char *recording);

/* `folder` may be NULL for these. A file that is not there is empty. */
char *runtime_folder_read(const char *folder, const char *name, Buffer *text);
void runtime_folder_add_notes(const char *folder, Warnings *warnings);

/* From our tids to those in containers. */
Map runtime_folder_thread_ids(const char *folder);

typedef struct {
    char *path;
    int32_t pid;
} JfrFile;
typedef VEC(JfrFile) JfrFiles;

/* In new memory. A JVM may have several, which are counted from 0. */
char *runtime_folder_jfr_name(int32_t pid, size_t number);
JfrFiles runtime_folder_list_jfr(const char *folder);
void jfr_files_free(JfrFiles *files);
