/* What a file holds, judged by its start, without loading it. */
#pragma once

typedef enum {
    KIND_OTHER, /* or there is no such file, or it is empty */
    KIND_UNREADABLE,
    KIND_RECORDING, /* compressed too, or a part of a recording that is a directory */
    KIND_ARCHIVE,
    KIND_EXPORT, /* a profile that cgbrowse may have written */
    KIND_OTHER_PROFILE,
    KIND_ELF,
} FileKind;

/* This does not count as reading the file. */
FileKind file_kind(const char *path);
