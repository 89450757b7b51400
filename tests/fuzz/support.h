/* What the harnesses share. Each defines LLVMFuzzerTestOneInput, which libFuzzer or replay.c calls. */
#pragma once

#include "model/profile/profile.h"
#include "symbols/resolve.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : requirement_failed(#condition, __FILE__, __LINE__))
_Noreturn void requirement_failed(const char *condition, const char *file, int line);

/* Looks only among one architecture's fixtures, and never on the network. The result lasts until the next call. */
const SearchOptions *fixture_search(const char *arch);

/* A descriptor of a file in memory. */
int memory_file(const void *data, size_t size);

/* Nothing in the text may act on a terminal but tabs and line ends. */
void require_safe_text(const char *text, size_t size);

/* Runs every text command and export under a query that `choices` picks, and checks what they print. */
void exercise_profile(const Profile *profile, uint64_t choices);

/* Compiles the unwind rule of each location and resolves it, and disassembles the start of one's function. Their
 * strings and scopes are gone afterwards. */
void exercise_locations(DsoFiles *dso, ResolvedLocation *locations, size_t count, uint64_t choice);
