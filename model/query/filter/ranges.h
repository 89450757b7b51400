/* The lists that --time, --cpu, --pid, --tid and --state take. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/range.h"

/* Numbers and ranges, as in 0,2-5. The ranges exclude their ends. 3:700-702 has the 3 above the lower 32 bits. */
bool ranges_parse_numbers(const char *text, Ranges *ranges, Error *error);

/* 2-3 is in seconds from the first sample. As in perf, 81.5,82 is absolute, and 10%/2 and 0%-10% are shares of the
 * time range, which includes its end. */
bool ranges_parse_time(const char *text, uint64_t first_sample, Range time_range, Ranges *ranges, Error *error);

static inline bool ranges_time_is_absolute(const char *text)
{
    return !strpbrk(text, "%-");
}

/* Parsing leaves the ranges sorted and apart. */
static inline bool ranges_hold(const Ranges *ranges, uint64_t value)
{
    size_t after = vec_count_up_to(ranges, start, value);
    return after && value < ranges->items[after - 1].end;
}

/* How much of `time_range` they cover. */
uint64_t ranges_overlap(const Ranges *ranges, Range time_range);

extern const char *const state_names[];
/* Sets a bit for each State that the list names. */
bool states_parse(const char *text, unsigned *states, Error *error);

/* Appends 700, or with its session and its use 3:700#2. Its lower half is signed. */
void add_task_number(uint64_t number, Buffer *text);

/* Appends numbers in the form that ranges_parse_numbers reads, with runs as ranges. It sorts them. */
void ranges_spell_numbers(WordVec *numbers, Buffer *text);
