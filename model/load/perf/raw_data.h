/* Keeps the raw data of samples while the workers read them. It is numbered chunk by chunk, which gives the same final
 * numbers for any count of workers. */
#pragma once

#include "model/profile/builder.h"
#include "perfdata/recording.h"

typedef struct RawDataKeeper RawDataKeeper;

/* NULL if the profile has no formats. */
RawDataKeeper *raw_data_keeper_new(const Profile *profile, size_t chunks, size_t workers);

/* Returns the number of the sample's raw data within its chunk, or 0. */
uint32_t raw_data_keep(RawDataKeeper *keeper, size_t chunk, size_t worker, const RawSample *sample);

/* Moves a chunk's data to the tables, and returns what to add to the numbers that its samples have. */
uint32_t raw_data_join(RawDataKeeper *keeper, size_t chunk, SampleTables *tables);

/* Once all are joined. It frees the keeper. */
void raw_data_keeper_finish(RawDataKeeper *keeper, SampleTables *tables, Warnings *warnings);
