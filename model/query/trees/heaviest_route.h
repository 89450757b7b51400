/* A route is the way that a tree leads to a key. Paths that differ only in their lines take the same. */
#pragma once

#include "model/query/result.h"

/* The key's frame on a path that takes its heaviest route. NO_PATH_FRAME if cancelled. */
PathFrame heaviest_route(const Result *result, Key key, Direction direction);
