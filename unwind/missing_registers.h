/* Of a blocked thread, /proc gives only the program counter and the stack pointer. This finds a frame pointer or a link
 * register by searching the stack, and checks the find against the code. It would rather fail than be wrong.
 * Private to unwind/. */
#pragma once

#include "unwind/walk.h"

/* Whether the rule needs a register that the walk does not know. */
bool lacks_register(const StackWalk *walk, const Rule *rule);

/* In place of step_by_rule, for such a rule. The frames from here on are inferred. */
bool step_without_register(StackWalk *walk, const RawLocation *location, const Rule *rule, StackEnd *end);
