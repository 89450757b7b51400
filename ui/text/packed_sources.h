/* Tells where the sources in an archive came from, and which were left out. */
#pragma once

#include "model/code/sources.h"

/* On standard error. */
void tell_of_packed_sources(const PackedSources *packed);
/* The same in short, to go on from "saved FILE". */
void add_packed_sources(const PackedSources *packed, Buffer *text);
