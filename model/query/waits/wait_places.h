/* Where a program waited: the innermost frame of a wait's stack that is not the means of waiting. The same goes for the
 * stack that ended the wait. */
#pragma once

#include "base/cancel.h"
#include "model/profile/profile.h"

/* One frame of a stack. */
typedef struct {
    uint32_t level, frame;
} FrameOfStack;

/* Whether the name is of a runtime's own function, which says how a program waits but not for what. */
bool is_runtime_function(const char *name);

/* For each stack, in new memory; the leaf for those of no wait. NULL if cancelled. */
FrameOfStack *wait_places_find(const Profile *profile, const IndexVec *wait_stacks, Cancel *cancel);

/* The frame that stands for the wait in rows: the place, or if that has no name the library call that it made. */
FrameOfStack wait_place_shown(const Profile *profile, const Stack *stack, FrameOfStack place);

const Location *wait_place_location(const Profile *profile, const Stack *stack, FrameOfStack place);
/* False if the stack shows only the means of waiting, as when frame pointers end in the C library. */
bool wait_place_is_known(const Profile *profile, const Stack *stack, FrameOfStack place);
/* Whether a runtime has its thread sleep there for lack of work. */
bool wait_place_is_idle(const Profile *profile, const Stack *stack, FrameOfStack place);

/* Appends the function at a place and then its callers, at most so many in all. */
void stack_list_functions(const Profile *profile, const Stack *stack, FrameOfStack place, size_t most,
                          IndexVec *functions);
