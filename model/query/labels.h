/* What a profile's functions and files are called on screen. Each table is made when it is first asked for. */
#pragma once

#include "base/cancel.h"
#include "model/profile/profile.h"

/* Set the first two fields and zero the rest. */
typedef struct {
    const Profile *profile;
    Cancel *cancel;
    Interner strings;
    const char **of_function[2][2]; /* by whether inlines are off, and instances joined */
    const char **of_source;
    const char **full_names, **generic_names;
    uint32_t *first_instances;
    Map literals; /* the patterns that were taken for names, and the functions that they meant */
} Labels;

/* Among the functions that can be on screen together, no two have the same label. NULL if the function has no frame
 * with that setting. If cancelled, the full name stands in. */
const char *function_label(Labels *labels, uint32_t function, bool no_inline, bool joins_instances);
/* Appends the labels of a function and its callers, as in "take_job < worker". */
void labels_add_chain(Labels *labels, const IndexVec *functions, Buffer *text);
/* Its name, followed by its place if a JIT has several of that name. */
const char *function_full_name(Labels *labels, uint32_t function);
/* As many of the path's last components as tell it from all others. */
const char *source_label(Labels *labels, uint32_t source);

/* For each function, the first instance of its template in its DSO, or itself. NULL if cancelled. */
const uint32_t *labels_first_instances(Labels *labels);
/* The name that those instances share. */
const char *function_generic_name(Labels *labels, uint32_t function);

/* A hash that is the same in another profile of the same program. */
uint64_t function_identity(const Profile *profile, uint32_t function);
/* For a stream's next profile, in which a function may be gone or have another label. */
void labels_inherit(Labels *labels, const Labels *earlier);

void labels_free(Labels *labels);
