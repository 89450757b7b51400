/* Where keys are in a result's tree. What is found is of no use after a cancel. */
#pragma once

#include "model/query/result.h"

/* For each frame, 0 if its key is wanted, else NONE. In new memory. */
uint32_t *frames_with_keys(const Result *result, const bool *is_wanted);

/* Appends to `found[i]` all subtrees of `keys[i]`, in one pass. */
void find_keys(const Result *result, const Key *keys, size_t count, bool skips_recursion, SubtreeVec *found);
/* Appends the outermost subtree of each of a key's frames, and perhaps a few repeats. */
void find_key(const Result *result, Key key, SubtreeVec *found);
/* Appends, apart, the frames of the key from which the direction passes all its others. */
void find_far_ends(const Result *result, Key key, Direction direction, SubtreeVec *found);
/* Appends one for each path that ends in the key. */
void find_leaves(const Result *result, Key key, SubtreeVec *found);

typedef enum { NEIGHBOURS_CALLING, NEIGHBOURS_ITSELF, NEIGHBOURS_CALLED, NEIGHBOURHOODS } Neighbourhood;

/* Appends the same as find_key for the frames that call the key, for its own, and for those that it calls. */
void find_neighbours(const Result *result, Key key, SubtreeVec found[NEIGHBOURHOODS]);
/* For each path, whether it has one of the wanted keys. In new memory. */
bool *paths_with_keys(const Result *result, const bool *is_wanted);
