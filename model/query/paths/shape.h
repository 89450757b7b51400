/* Turns a stack into the path that a query leaves of it. */
#pragma once

#include "model/query/paths/groups.h"
#include "model/query/paths/paths.h"

typedef struct Shaper Shaper;

/* Says in `paths` which frames each location shows. `made_up` may be NULL if the query neither splits stacks nor hides
 * functions. `profile` is then the real one. */
Shaper *shaper_new(const Profile *profile, const MadeUpFrames *made_up, const Query *query, const Filter *filter,
                   PathTable *paths);
void shaper_free(Shaper *shaper);

/* Makes the path of the reader's stack, under the group's made-up root if it has one. Otherwise returns the
 * stage that leaves the stack out. Any thread may call it. */
Stage shape_path(const Shaper *shaper, const StackReader *reader, Group group, Path *path);
