/* Finds functions in a tree, opening only the levels that lead to one. */
#pragma once

#include "model/names/pattern.h"
#include "model/query/trees/tree.h"

/* For each key, whether the pattern is in its name. With inlines off, the names inlined into it count too. */
bool *keys_matching(const Result *result, Pattern *pattern);

/* The next or previous match from `start`, in the order of the fully opened tree and wrapping around; or NONE. A
 * list of functions has every key on its first level, so only that is searched. A node must pass `test` too, if there
 * is one. */
typedef bool NodeTest(void *context, NodeId node);
NodeId tree_search(Tree *tree, NodeId start, const bool *matches, NodeTest *test, void *context, bool forward);
