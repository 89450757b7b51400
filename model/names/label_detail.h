/* What one label says, and its text. */
#pragma once

#include "model/names/difference.h"
#include "model/names/labels.h"
#include "model/names/name_style.h"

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
