/* Puts back the functions that left by a jump, and so have no frame on the stack. The machine code tells where a call
 * led, and the debug information which jumps each function has. They are frames if just one way leads on to the
 * callee. Private to unwind/. */
#pragma once

#include "unwind/walk.h"

/* Inserts them into the walk's finished stack. */
void add_tail_calls(const StackWalk *walk);
