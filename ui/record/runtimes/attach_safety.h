/* HotSpot starts to listen for commands when it gets SIGQUIT. That signal kills any other process and a JVM that has
 * not started up, and a JVM that does not let tools attach answers it with a thread dump on its standard output. */
#pragma once

#include "base/memory.h"

typedef enum { ATTACH_NOT_YET, ATTACH_SAFE, ATTACH_DISABLED, ATTACH_IN_DOUBT, ATTACH_SOCKET_LOST } AttachSafety;

/* `tmp` leads to the JVM's /tmp. */
AttachSafety attach_safety(int32_t pid, const char *tmp);

/* It takes no commands of JFR's yet, even if it listens. Agents can make that last long. */
bool jvm_is_starting(int32_t pid, const char *tmp);

/* By the start of its name. */
bool jvm_has_thread(int32_t pid, const char *name);

/* Whether a SIGQUIT has yet to be taken. */
bool attach_signal_is_pending(int32_t pid);
