/* Reads the samples of return probes ahead of the others, whose stacks they repair. */
#pragma once

#include "perfdata/recording.h"
#include "unwind/machine.h"

/* Replaces the machine's table. A recording without such a probe is not read. */
void list_probe_returns(Recording *recording, Machine *machine);
