/* Reads a frame of folded text as profilers spell it, and spells a name so that it is read back.
 * docs/reference/inputs.md lists the forms. */
#pragma once

#include "base/buffer.h"
#include "base/intern.h"

typedef struct {
    const char *written; /* without the mark of an inferred frame; NULL if it is too long */
    const char *function;
    const char *file;   /* NULL if the frame has none */
    uint32_t line;      /* or 0 */
    bool line_is_start; /* of the function */
    bool is_static;     /* functions of one name in other files are others */
    bool is_kernel, is_inlined, is_inferred;
    bool is_generated; /* a JIT or an interpreter runs it */
} FoldedName;

/* The strings are interned. An unknown form is the function's name as it stands. */
FoldedName folded_name_parse(const char *frame, Interner *strings);

/* Whether it has the form that async-profiler gives the class that was allocated or locked. */
bool folded_name_may_be_class(const char *function);

/* Appends a name with \xNN for each byte that would be read as something else. A semicolon becomes a colon. */
void folded_name_spell(const char *name, Buffer *text);
/* Appends a frame that was read from folded text, as it was written there. */
void folded_name_respell(const char *written, Buffer *text);
/* Changes a frame that is spelt already, if it would be misread at the start of a line. */
void folded_name_guard_root(Buffer *frame, bool is_alone);
/* Whether a leaf would look like the first of two values. */
bool folded_name_ends_in_number(const char *frame);
/* Spells the last byte as \xNN. */
void folded_name_hide_end(Buffer *text);
