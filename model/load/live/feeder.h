/* Takes a stream through the stages of a load, one batch at a time, and makes a profile of what it holds whenever it is
 * asked. One thread uses it. Times in seconds are the caller's. */
#pragma once

#include "model/load/code/address_cache.h"
#include "model/load/live/live_source.h"
#include "model/load/live/snapshot.h"
#include "model/load/load.h"
#include "perfdata/rounds.h"

typedef struct Feeder Feeder;

/* Both must outlive it, and it must outlive its snapshots. */
Feeder *feeder_new(const LiveSource *source, const LoadOptions *options);
void feeder_free(Feeder *feeder);

/* Empties the delivery, which may be empty: time passes. False if the stream is unusable. */
bool feeder_feed(Feeder *feeder, Delivery *delivery, double seconds, bool is_last, Error *error);
/* Copies all that the window or the present still lead to, frees the rest, and so starts a new generation of snapshots.
 * Feeding does so now and then. */
void feeder_compact(Feeder *feeder);
/* Looks for the files of that build again. */
void feeder_use_download(Feeder *feeder, const BuildId *id);
void feeder_count_dropped(Feeder *feeder, uint64_t samples);
Warnings *feeder_warnings(Feeder *feeder);

/* The caller has the debug information of new addresses read, when and where it likes. */
AddressCache *feeder_addresses(Feeder *feeder);

bool feeder_knows_events(const Feeder *feeder);
bool feeder_has_samples(const Feeder *feeder);
/* Whether samples, losses or warnings have come or gone since the latest snapshot, or waits have gone on. */
bool feeder_has_news(const Feeder *feeder);
Snapshot *feeder_snapshot(Feeder *feeder);
