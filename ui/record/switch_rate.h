/* How often the processes of -p leave their CPUs. With --waits, each time costs two stack dumps. */
#pragma once

#include <stdbool.h>

/* Watches them and their descendants for a moment. `pids` may be NULL. */
bool processes_switch_often(const char *pids);
