/* How the readers of text hand over each stack. */
#pragma once

#include "base/decimal.h"
#include "base/vec.h"

/* The frames are root first, none is empty, and there may be none. They last until the call returns. The last
 * `kernel_frames` are the kernel's, though they have no mark. */
typedef void StackTaker(void *context, const StringVec *frames, size_t kernel_frames, Decimal value);
