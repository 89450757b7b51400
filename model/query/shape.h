/* Turns a stack into the frames that a query leaves of it. */
#pragma once

#include "model/query/filter.h"

/* Frames with the same key share a row. Keys are functions, lines, addresses, files or DSOs, as the query groups them.
 */
typedef uint32_t Key;

typedef struct {
    uint32_t first, length; /* in the result's steps, leaf first; never empty */
    uint32_t folded;        /* so many frames follow the steps: those that were left out as repeats */
    uint32_t stack;
    uint32_t inferred_from;  /* the first step that was stitched on, else `length` */
    uint16_t leaf_depth;     /* of the first step, in the stack */
    uint8_t end;             /* a StackEnd: the stack's own, or END_MAX_STACK */
    bool starts_at_its_root; /* the query chose where it starts, so how the stack ends does not matter */
} Path;

typedef struct Shaper Shaper;

/* `made_up` may be NULL if the query neither splits stacks nor hides functions. `profile` is then the real one. */
Shaper *shaper_new(const Profile *profile, const MadeUpFrames *made_up, const Query *query, const Filter *filter,
                   const Key *key_of_frame, uint32_t key_count);
void shaper_free(Shaper *shaper);

/* Appends the path's frames to `steps`, under the made-up location `root` unless that is NONE. Otherwise returns the
 * stage that leaves the stack out. */
Stage shape_path(Shaper *shaper, uint32_t stack, uint32_t root, IndexVec *steps, Path *path);
