/* Gives a running HotSpot JVM the commands that `jcmd` has, through its attach socket. It may be in a container, or
 * another user's if we are root. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

typedef struct {
    int32_t pid, own_pid; /* the latter in its namespace */
    uid_t owner;
    int stop; /* until this can be read, an answer may take as long as it likes */
    int tmp_fd;
    char *tmp; /* leads to its /tmp, even after it has ended */
} Hotspot;

/* Whatever comes of it, hotspot_close must follow. */
bool hotspot_open(Hotspot *jvm, int32_t pid, int stop, Error *error);
void hotspot_close(Hotspot *jvm);

typedef enum { ATTACHED, STILL_STARTING, NOT_ATTACHED_YET, NOT_ATTACHABLE } Attachment;

/* Makes it listen, if that is safe now. The error says why it is not attached. */
Attachment hotspot_attach(const Hotspot *jvm, Error *error);

/* False if it has not answered, or says that it has no such command. */
bool hotspot_run(const Hotspot *jvm, Buffer *answer, const char *format, ...) PRINTF_LIKE(3);

/* Opens a file that it has written, or gives -1. Its user could have put a link to a secret of ours there. */
int hotspot_open_output(const Hotspot *jvm, const char *path);

/* A JVM that is killed leaves its socket behind. */
void hotspot_remove_socket(const Hotspot *jvm);
