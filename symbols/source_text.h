/* Finds a source file and splits it into lines that are fit to show. */
#pragma once

#include "base/buffer.h"
#include "base/md5.h"
#include "symbols/search.h"

typedef struct {
    char *path; /* where it was found; NULL if it was not, or if it came from an archive */
    Paths tried;
    bool is_too_big;
    time_t modified;
    bool has_checksum;
    Md5 checksum;
    Buffer bytes;    /* as they are in the file */
    Buffer shown;    /* the lines: UTF-8, without tabs, each ended by a zero byte */
    IndexVec starts; /* of each line in `shown` */
} SourceText;

/* `path` is as the debug information has it. The binary's path and id give more places to look. */
bool source_text_find(SourceText *text, const SearchOptions *search, const char *path, const char *binary_path,
                      const BuildId *id);
void source_text_set(SourceText *text, const void *bytes, size_t size);

/* Lines count from 1. NULL if there is no such line. */
const char *source_text_line(const SourceText *text, uint32_t line);
const Md5 *source_text_checksum(SourceText *text);
void source_text_free(SourceText *text);
