/* The text of a profile's source files, each read when it is first asked for. */
#pragma once

#include "base/search_options.h"
#include "model/code/java_sources.h"
#include "model/code/private_files.h"
#include "model/code/source_text.h"
#include "model/profile/profile.h"

/* A file may be so much newer than its code, as copying a tree spreads its times a little. */
enum { SOURCE_TOLERATED_SECONDS = 2 };

typedef enum {
    SOURCE_UNREAD,
    SOURCE_FOUND,
    SOURCE_MISSING,
    SOURCE_TOO_BIG,
    SOURCE_UNREADABLE,
    SOURCE_OUTDATED,
    SOURCE_PRIVATE
} SourceStatus;

typedef struct {
    Source source;
    SourceStatus status;      /* it stays unread if reading is cancelled */
    const char *path;         /* where it is on this machine; NULL if it is not, or if an archive has it */
    const char *tried;        /* the paths that were searched, parted by commas */
    const char *doubt;        /* why the text may not be what was compiled, or NULL */
    int64_t modified_exactly; /* in nanoseconds; 0 if unknown */
    bool is_download;
    int problem; /* the errno, if it is unreadable */
    SourceText text;
} SourceEntry;

/* What source_read_for_archive has taken from this machine. */
typedef struct {
    size_t count, missing_count;
    Interner folders, private_paths;
} PackedSources;

/* Set the first three fields and zero the rest. */
typedef struct {
    const Profile *profile;
    const SearchOptions *search;
    Cancel *cancel;
    bool hides_private_files;   /* as the text goes into a printout */
    VEC(SourceEntry *) entries; /* the profile's, and then those that only machine code names */
    Map by_path;                /* and DSO; under NONE is the version for any other */
    Arena memory;
    Buffer bytes; /* of the file that was read last */
    JavaProjects java_projects;
    PrivateFiles private_files;
    PackedSources packed;
} Sources;

const SourceEntry *source_get(Sources *sources, uint32_t source);
/* Looks for the file anew, and leaves its bytes in sources->bytes. The entry gets no text. */
SourceEntry source_read(Sources *sources, uint32_t source);
const char *source_path(Sources *sources, uint32_t source);
uint32_t source_dso(Sources *sources, uint32_t source);
/* The DSO is NONE if a stream has it no longer. */
uint32_t source_add(Sources *sources, const char *path, uint32_t dso);
/* NULL if the line is not to be had. */
const char *source_line_text(Sources *sources, SourceLine line);
/* Whether its text must stay out of what is passed on, as an input merely names it. */
bool source_is_private(Sources *sources, uint32_t source);
/* A SourceReader for archives, whose context is the Sources. It leaves private files out. */
void source_read_for_archive(void *sources, uint32_t index, Source *source);
void packed_sources_free(PackedSources *packed);
void sources_free(Sources *sources);
