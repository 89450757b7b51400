/* Reads from a function's code how far it has moved the stack pointer. Private to unwind/. */
#pragma once

#include "unwind/walk.h"

/* The distance from the stack pointer to the CFA where the function makes a call. False if that varies, as with alloca,
 * or cannot be told. Arguments that were pushed for the call are not counted. */
bool fixed_frame_size(const Arch *arch, const RawLocation *location, const Rule *rule, uint64_t *size);
