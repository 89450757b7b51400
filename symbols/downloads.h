/* Asks debuginfod on a thread of its own, for those who cannot wait. Any thread may call these. */
#pragma once

#include "base/build_id.h"
#include "base/search_options.h"

typedef enum { FETCH_BINARY, FETCH_DEBUG_FILE, FETCH_SOURCE } FetchKind;

typedef struct Downloads Downloads;
typedef char *Fetcher(const SearchOptions *options, FetchKind kind, const BuildId *id, const char *source);

Downloads *downloads_new(void);
/* Gives up the download under way. */
void downloads_free(Downloads *downloads);

/* The path if the file has come. The first call for a file has it fetched. */
char *downloads_find(Downloads *downloads, Fetcher *fetcher, FetchKind kind, const BuildId *id, const char *source);

/* Tells of each file that has come, once. The id of a source file is left empty. */
bool downloads_take_arrival(Downloads *downloads, BuildId *id);
