/* Turns the lines below a sample's heading into a stack. Most have been seen before, and are not parsed again.
 * Private to readers/perf_script/. */
#pragma once

#include "readers/named_tables.h"
#include "readers/perf_script/syntax.h"

typedef struct {
    bool is_frame;     /* else a srcline */
    bool is_root;      /* a whole stack has ended in it */
    uint32_t location; /* of a frame by itself, or NONE until that is needed */
    FrameLine frame;
    SrclineLine srcline;
} StackLine;

typedef struct {
    const char *text;
    uint32_t length, id;
} RecentLine;

/* Start with only the tables set. */
typedef struct {
    NamedTables *tables;
    Interner texts;
    VEC(StackLine) lines; /* for each of those */
    RecentLine *recent;   /* by a few of their bytes, as hashing all of each line would take most of the time */
    Arena parsed_texts;
    Interner groups;          /* of the lines of one address */
    IndexVec group_locations; /* for each of those */
    IndexVec pending;         /* the lines of the current sample */
    IndexVec locations;
    bool has_dsos;
} ScriptStacks;

/* Adds the line to the current stack if it has been added to one before. */
bool script_stacks_add_known(ScriptStacks *stacks, const char *line, size_t length);
/* It must start like a frame, or be a srcline that follows one. */
void script_stacks_add(ScriptStacks *stacks, const char *line, bool is_frame);

/* NULL if the current stack is empty. */
static inline const StackLine *script_stacks_last(const ScriptStacks *stacks)
{
    return stacks->pending.count ? &stacks->lines.items[vec_last(&stacks->pending)] : NULL;
}

/* Returns the number of the current stack, and starts the next. */
uint32_t script_stacks_finish(ScriptStacks *stacks);
/* perf names no DSO where it marks all frames of an address as inlined. At the end, such frames join the function of
 * their name in a DSO, if there is just one. */
void script_stacks_join_functions(const ScriptStacks *stacks);
void script_stacks_free(ScriptStacks *stacks);
