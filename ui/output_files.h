/* The one place where files are made, renamed and removed, and that decides which may be replaced. Functions that fail
 * set errno, unless they take an Error. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

/* What an output holds decides what it may replace, and who may read it. */
typedef enum {
    OUTPUT_SUMMARY,   /* names and numbers */
    OUTPUT_DETAILS,   /* also addresses, source text, the values of fields or the recorded command line */
    OUTPUT_ARCHIVE,   /* the same, and all samples */
    OUTPUT_RECORDING, /* of perf, for which an older file is kept under another name */
} OutputKind;

/* Counts a file as read that will be, or that someone else needs. `path` may be NULL, or name no file. */
void output_spare(const char *path);

/* Refuses a file that has been read, one that is being recorded to, and a recording that would be lost. */
bool output_may_replace(const char *path, OutputKind kind, Error *error);

/* A file that gets its name when it is whole. */
typedef struct {
    int fd;
    OutputKind kind;
    mode_t mode;     /* the most that it may get */
    char *temporary; /* its name until then, or NULL for none */
} NewFile;

/* In the folder of `path`. Whatever comes of it, new_file_close must follow. */
bool new_file_open(NewFile *file, const char *path, OutputKind kind);
/* Replaces what is at `path`, if output_may_replace still agrees. */
bool new_file_replace(NewFile *file, const char *path, Error *error);
/* Fails with EEXIST if the name is taken, and may then be called again. */
bool new_file_add(NewFile *file, const char *path);
void new_file_close(NewFile *file);

/* Makes a file that only its owner may read, to be written as it grows. -1 with EEXIST if the name is taken. */
int output_create(const char *path);

/* The same for a folder, for one of a new name in `parent`, whose path is returned in new memory, and for a link. */
bool output_create_folder(const char *path);
char *output_create_temporary_folder(const char *parent);
bool output_create_link(const char *path, const char *target);

/* Makes `path` an empty file unless it is one, and marks it as being recorded to while the descriptor is open. */
int output_reserve(const char *path);

/* Waits a moment for others who rename files in that folder, and holds them off until the descriptor is closed. -1 if
 * that cannot be had. */
int output_lock_folder(const char *folder);

/* Fails with EEXIST if `to` is taken. */
bool output_move(const char *from, const char *to);

/* Only within a folder that this process has made. */
bool output_move_over(const char *from, const char *to);

/* `name` for number 1, and otherwise NAME.NUMBER. */
char *output_numbered_name(const char *name, unsigned number);

/* Moves it to the first of the numbered names that is free. Returns the number, or 0. */
unsigned output_move_to_free_name(const char *from, const char *name);

/* Only for what this process has made or has had a runtime make, and for the older recording that a new one displaces.
 * A folder goes with two levels of what is in it. */
void output_remove(const char *path);
void output_remove_folder(const char *path);
