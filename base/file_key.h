/* Which file a mapping was made from, as the kernel names it. */
#pragma once

#include "base/time_units.h"

#include "base/memory.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

typedef struct {
    uint64_t device, inode; /* an inode of 0 is no key */
    uint32_t generation;    /* tells the files apart that had one inode in turn; 0 if unknown */
} FileKey;

/* Nanoseconds on the wall clock; 0 if unknown. */
typedef int64_t WallTime;

WallTime wall_time_of(struct timespec time);

typedef enum {
    VOLUME_UNSTEADY, /* its inode numbers may change, and its clock be another machine's */
    VOLUME_PLAIN,
    VOLUME_BTRFS,   /* a mapping has the device of the whole volume, whose subvolumes repeat inode numbers */
    VOLUME_OVERLAY, /* a mapping has the key of the overlay or of the layer below, by the kernel's version */
} VolumeKind;

typedef struct {
    FileKey key;
    VolumeKind volume;
    WallTime born, written, changed;
} FileFacts;

FileFacts file_facts_of(int fd, const struct stat *status);

/* Overlays may put a layer's number in the top bits. */
static inline bool is_same_inode(uint64_t a, uint64_t b)
{
    return !((a ^ b) << 16);
}

/* Whether two keys of one path may name one file. Each container's overlay is a device of its own. */
bool file_keys_may_agree(const FileKey *a, const FileKey *b);

static inline bool file_key_generations_differ(const FileKey *a, const FileKey *b)
{
    return a->generation && b->generation && a->generation != b->generation;
}

static inline bool file_key_has_no_disk(const FileKey *key)
{
    return !major(key->device);
}
