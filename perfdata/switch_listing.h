/* Adds the switches of chunks, which are read on any thread, to the recording's log in file order. */
#pragma once

#include "perfdata/recording.h"
#include "perfdata/switch_lister.h"

typedef struct SwitchListing SwitchListing;

/* NULL if the log is not wanted, or the recording has nothing for it. */
SwitchListing *switch_listing_new(Recording *recording);
/* Chunks that were never listed are left out. */
void switch_listing_finish(SwitchListing *listing);

/* The lister has room for as many records as the first pass counted in its chunk. */
SwitchLister switch_listing_start_chunk(SwitchListing *listing, size_t chunk);
void switch_listing_end_chunk(SwitchListing *listing, size_t chunk, const SwitchLister *lister);
