/* Finds the time that a recording is known to cover. Private to model/load/waits/. */
#pragma once

#include "model/load/waits/waits.h"

/* It includes its end, and has zeros if nothing is known. The switches outside it are damaged. */
Range find_time_range(const WaitInput *input);
