/* What one label says, and its text. */
#pragma once

#include "model/names/difference.h"
#include "model/names/name_style.h"

typedef struct {
    const char *name; /* NULL asks for no label */
    const char *dso;  /* its name */
    const char
        *static_in; /* the file that declares it, if others may share its name; ":line" or ":line:column" may follow */
    bool is_named;  /* otherwise the name is dso+0xstart */
    bool is_generated; /* by a JIT */
} LabelRequest;

enum { MOST_DIFFERENCES = 3 };

typedef struct {
    NameStyle style;
    /* These make up the note in parentheses after the name. */
    bool has_role, has_trait, has_impl, has_dso, has_place, has_directory, has_column;
    uint8_t difference_count;
    Difference differences[MOST_DIFFERENCES];
} LabelDetail;

/* Replaces the text. False if what comes from the name takes more than `longest` bytes, which is too long to help. */
bool label_spell(const LabelRequest *function, const NameParts *name, const LabelDetail *detail, size_t longest,
                 Buffer *text);
