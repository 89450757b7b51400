/* Finds the type in which long names differ. */
#pragma once

#include "model/names/brief_type.h"
#include "model/names/name_parts.h"

typedef struct {
    Slice type; /* empty if there is none */
    TypeNameLimits brevity;
} Difference;

/* As much of `a` as `b` starts with too. */
Slice shared_start(Slice a, Slice b);

/* The template argument or parameter that lies at this offset of the body, or the type that has it if it is a bare
 * constant. */
Difference difference_at(const NameParts *parts, size_t offset, TypeNameLimits brevity);
