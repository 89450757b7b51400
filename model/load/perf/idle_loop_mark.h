/* How `record` tells the loader what to leave out. */
#pragma once

/* In the attribute config1, which the kernel ignores in a software event, this has the idle loop left out on loading.
 */
enum { HIDES_IDLE_LOOP = 0x1d1e };
