/* Spells a name that has been read, with more or less detail. */
#pragma once

#include "model/names/name_parts.h"

/* How much of a list of template arguments or parameters is spelt. */
typedef enum { LIST_NONE, LIST_FIRST, LIST_BRIEF, LIST_NESTED, LIST_WHOLE } ListDetail;

enum { USUAL_NAMED_PARTS = 2, ALL_PARTS = UINT8_MAX };

typedef struct {
    uint8_t named_parts; /* how many, from the function outwards; only ALL_PARTS shows those that are noise */
    ListDetail arguments, parameters;
    uint8_t type_scopes; /* before the own name of each type in those lists */
} NameStyle;

/* False if a list is too long to be spelt briefly. What was appended is then of no use. */
bool name_spell(const NameParts *name, NameStyle style, Buffer *text);
