/* Makes one profile of several, one at a time, so that only the sum and one part are in memory. */
#pragma once

#include "base/search_options.h"
#include "model/code/binaries.h"
#include "model/profile/builder.h"

typedef struct Merge Merge;

/* What the draft holds is the first part, whose ids stay. Its events are those of the sum. `binaries` are the first
 * part's and become the sum's, or are NULL. */
Merge *merge_start(Profile *draft, Binaries *binaries);

/* Whether the samples would stay within their limit. */
bool merge_has_room(const Merge *merge, const Profile *part);

/* Adds the part's runs after the others. `events` has the sum's event for each of the part's, or NONE to leave its
 * samples out. If the sum has no single samples, those of one stack are joined, whatever their runs on that side.
 * `binaries` are the part's and are taken over, or are NULL. */
void merge_add(Merge *merge, const Profile *part, const uint32_t *events, bool is_baseline, Binaries *binaries);

/* Matches the functions and the source files, lines the runs up in time, and frees the merge and its draft. */
const Profile *merge_finish(Merge *merge, const SearchOptions *search);
void merge_abandon(Merge *merge);
