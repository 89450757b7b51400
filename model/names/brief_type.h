/* Spells types, and lists of them, without what a reader does not need. */
#pragma once

#include "model/names/slice.h"

/* Longer text is not looked at, which bounds the work for a name. */
enum { LONGEST_BRIEF_INPUT = 2048 };

typedef struct {
    uint8_t depth;  /* how many levels of template arguments stay */
    uint8_t scopes; /* how many scopes stay before each type's own name */
} TypeNameLimits;

/* "std::vector<app::Token, std::allocator<app::Token> > const&" becomes "vector const&", or at depth 1
 * "vector<Token> const&". False if that would be too long to help, and then a part of it has been appended. */
bool brief_type(Slice type, TypeNameLimits brevity, Buffer *text);

/* Whether the text after a comma is a template argument that is nearly always the default, such as an allocator. */
bool is_default_argument(Slice text);

/* Appends a word without the parameters that a lambda has in it. */
void brief_word(Slice word, Buffer *text);
