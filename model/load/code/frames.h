/* Adds resolved locations to a profile, and decides which of their frames are one function. */
#pragma once

#include "model/names/demangle.h"
#include "model/profile/builder.h"
#include "symbols/resolve.h"

typedef struct Namer Namer;

Namer *namer_new(Profile *draft);
void namer_free(Namer *namer);

/* Request i belongs to dsos[i]. Earlier frames stay as they are, but their functions may get better names. The strings
 * of the requests must outlive the namer. `memory` may be NULL. */
void namer_add(Namer *namer, const ResolveRequest *requests, const uint32_t *dsos, size_t count, Demangling *memory);
