/* The instructions of the symbol around a location, each with its source line and inline chain. */
#pragma once

#include "model/profile/profile.h"

typedef struct {
    uint64_t address, target; /* the target is 0 if it names none */
    const char *text;
    const char *inlined; /* the inlined functions that it belongs to, outermost first; or NULL */
    uint32_t source, line;
} Instruction;

typedef VEC(Instruction) Instructions;

/* The strings belong to the profile. */
bool assembly_of(Profile *profile, const Location *location, Instructions *instructions, Error *error);
