/* Whether a file at hand is the one that a mapping was made from. */
#pragma once

#include "base/file_key.h"

typedef enum {
    LIKENESS_SAME,
    LIKENESS_PROBABLE, /* all agrees that its volume lets us compare */
    LIKENESS_UNKNOWN,
    LIKENESS_ON_OTHER_DEVICE,
    LIKENESS_OTHER_INODE, /* of the same device */
} FileLikeness;

/* `mapped` is an address at which this process has the file mapped. */
FileLikeness file_likeness(const FileFacts *file, const void *mapped, const FileKey *key);

static inline bool likeness_is_enough(FileLikeness likeness)
{
    return likeness <= LIKENESS_PROBABLE;
}
