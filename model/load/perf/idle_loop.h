/* A clock also ticks on an idle CPU. perf's modifier I would leave out those samples, but with them all the work that
 * interrupts do there. So `record -a` takes them all, and marks its event for the idle loop to be left out on loading.
 */
#pragma once

#include "model/profile/builder.h"
#include "perfdata/recording.h"

bool recording_hides_idle_loop(const Recording *recording);

/* Call it once the frames have their names. No samples may have been merged. */
void drop_idle_loop(const Recording *recording, Profile *draft, size_t first_row);
