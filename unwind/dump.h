/* Unwinds a stack dump frame by frame, and takes back whatever it could not check. Private to unwind/. */
#pragma once

#include "unwind/walk.h"

/* Appends the frames that the registers and the dump give. */
StackEnd walk_dump(StackWalk *walk);
