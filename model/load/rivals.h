/* Deals out the build ids that a recording's header lists for a path to the files that were mapped at it. */
#pragma once

#include "model/load/identities.h"

typedef VEC(Identity *) Rivals;

/* Sets the id and the rivalry of each. Files are opened only if there are several. */
void rivals_settle(const Rivals *files, const BuildIds *listed, const SearchOptions *search);

bool build_ids_contain(const BuildIds *ids, const BuildId *id);
