/* Settles what becomes of a source file that several builds have. Versions that are provably one text are joined. Where
 * two texts are known, the lines that both have are joined. All other lines stay with their own build, whose version
 * of the file gets a name of its own and never another build's text. */
#pragma once

#include "base/search_options.h"
#include "model/load/merge_code.h"

/* `parts` has an item for each DSO, or is NULL for a single recording. */
void match_sources(ProfileBuilder *builder, const SearchOptions *search, const DsoParts *parts);
