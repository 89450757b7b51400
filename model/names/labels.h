/* Short names for functions that can be on screen together. No two are the same. */
#pragma once

#include "base/cancel.h"
#include "base/intern.h"

typedef struct {
    const char *name; /* NULL asks for no label */
    const char *dso;  /* its name */
    const char
        *static_in; /* the file that declares it, if others may share its name; ":line" or ":line:column" may follow */
    bool is_named;  /* otherwise the name is dso+0xstart */
    bool is_generated; /* by a JIT */
} LabelRequest;

/* Sets a label for each function that asks. They are of no use after a cancel. */
void labels_make(const LabelRequest *functions, size_t count, Interner *strings, const char **labels, Cancel *cancel);
