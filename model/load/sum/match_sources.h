/* Settles what becomes of a source file that several builds have. Versions that are provably one text are joined. Where
 * two texts are known, the lines that both have are joined. All other lines stay with their own build, whose version
 * of the file gets a name of its own and never another build's text. */
#pragma once

#include "base/search_options.h"
#include "model/load/sum/merge_code.h"

/* Gives a date to the sources of code without a build, by the time of the file that they were read from. */
void date_sources(Profile *draft, const SearchOptions *search);

/* Whether any frame from that one on lies in a file of which there are several versions. */
bool sources_have_versions(const Profile *profile, uint32_t first_frame);

/* `parts` has an item for each DSO, or is NULL for a single recording. */
void match_sources(Profile *draft, const SearchOptions *search, const PartRange *parts);
