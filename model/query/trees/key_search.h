/* Where keys are in a result's tree. What is found is in new memory, and of no use after a cancel. */
#pragma once

#include "model/query/paths/walk.h"

/* Appends to `found[i]` the subtrees of `keys[i]`, in one pass. */
void find_keys(const Result *result, const Key *keys, size_t count, Repeats repeats, SubtreeVec *found);
/* The same for one key, which may be NONE. */
SubtreeVec find_key(const Result *result, Key key, Repeats repeats);

/* Only the innermost frames are among the repeats. */
static inline Repeats repeats_for_far_ends(Direction direction)
{
    return direction == TOWARDS_CALLERS ? ALL_REPEATS : FEW_REPEATS;
}

/* The frames of the key from which the direction passes all its others. They are apart. */
SubtreeVec find_far_ends(const Result *result, Key key, Direction direction);
/* One for each path that ends in the key. */
SubtreeVec find_leaves(const Result *result, Key key);

typedef enum { NEIGHBOURS_CALLING, NEIGHBOURS_ITSELF, NEIGHBOURS_CALLED, NEIGHBOURHOODS } Neighbourhood;

/* Appends the frames that call the key, its own, and those that it calls. Most repeats are left out. */
void find_neighbours(const Result *result, Key key, SubtreeVec found[NEIGHBOURHOODS]);

/* For each path, the last of its frames in the direction that has a wanted key, or NONE. */
Position *find_furthest(const Result *result, const bool *is_wanted, Direction direction);
