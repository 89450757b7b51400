/* Reads a function's name by its language's grammar. The name alone tells which that is. */
#pragma once

#include "model/names/slice.h"

typedef enum {
    PART_NAMED,
    PART_NAMELESS, /* a closure or the like, which means nothing without the part before it */
    PART_NOISE,    /* such as an anonymous namespace, or a directory of an import path */
} PartKind;

/* A scope, or the function itself. */
typedef struct {
    const char *separator; /* from the part before */
    Slice word;
    Slice arguments;  /* of a template or generic, with their brackets */
    Slice parameters; /* with their brackets and the qualifiers after them */
    PartKind kind;
    bool is_pointer; /* Go's (*T) */
} NamePart;

typedef enum {
    GRAMMAR_PLAIN,  /* C, and all that is not understood: one part */
    GRAMMAR_COLONS, /* C++ and Rust */
    GRAMMAR_DOTS,   /* Go, Java, JavaScript and Python */
} Grammar;

/* What the compiler made the function for, if it is not the one that it is named after. */
typedef struct {
    const char *words; /* as they stand before the name */
    const char *note;
} FunctionRole;

/* No real name has so many, and one that does is not read any further. */
enum { MOST_PARTS = 64 };

/* Its slices point into the name. vec_free on `parts` releases it. */
typedef struct {
    Grammar grammar;
    VEC(NamePart) parts;      /* at least one */
    Slice body;               /* the name without its role and return type */
    const FunctionRole *role; /* or NULL */
    Slice impl;               /* Rust's "Type as Trait" or "Trait for Type" */
    Slice trait;
    Slice suffix; /* such as " [clone .cold]" or "@plt" */
} NameParts;

NameParts name_parts(Slice name);

/* The first of the parts that hold the innermost `count` named ones. */
size_t name_parts_first(const NameParts *name, size_t count);

/* Such as <anonymous> or <module>, for which the place is all that there is to say. */
bool name_is_nameless(const NameParts *name);

/* Where a label's note starts, such as " (libc.so.6)", or else its end. */
const char *note_start(Slice label);

/* The readers of each grammar. They return false if the name is not theirs after all. */
bool read_colon_name(Slice text, NameParts *name);
bool read_dotted_name(Slice text, NameParts *name);
