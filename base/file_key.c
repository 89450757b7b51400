#include "base/file_key.h"

#include "base/processes.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define GET_GENERATION _IOR('v', 1, long)

/* The kernel's headers may be too old to have all of these. */
static VolumeKind volume_of(int fd)
{
    static const struct {
        uint32_t magic;
        VolumeKind kind;
    } volumes[] = {
        {0xef53, VOLUME_PLAIN},     /* ext4 */
        {0x58465342, VOLUME_PLAIN}, /* XFS */
        {0xf2f52010, VOLUME_PLAIN}, /* F2FS */
        {0x01021994, VOLUME_PLAIN}, /* tmpfs */
        {0x9123683e, VOLUME_BTRFS}, {0x794c7630, VOLUME_OVERLAY},
    };
    struct statfs volume = {0};
    fstatfs(fd, &volume);
    for (size_t i = 0; i < ARRAY_LENGTH(volumes); i++)
        if (volumes[i].magic == (uint32_t)volume.f_type)
            return volumes[i].kind;
    return VOLUME_UNSTEADY;
}

WallTime wall_time_of(struct timespec time)
{
    return CLAMP((int64_t)time.tv_sec, 0, INT64_MAX / SECOND / 2) * SECOND + time.tv_nsec;
}

FileFacts file_facts_of(int fd, const struct stat *status)
{
    FileFacts facts = {.key = {status->st_dev, status->st_ino, 0},
                       .volume = volume_of(fd),
                       .written = wall_time_of(status->st_mtim),
                       .changed = wall_time_of(status->st_ctim)};
    uint32_t generation[2] = {0}; /* the request speaks of a long, and is answered with an int */
    if (facts.volume != VOLUME_UNSTEADY && ioctl(fd, GET_GENERATION, generation) == 0)
        facts.key.generation = generation[0];
    struct statx more;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &more) == 0 && (more.stx_mask & STATX_BTIME))
        facts.born = wall_time_of((struct timespec){more.stx_btime.tv_sec, more.stx_btime.tv_nsec});
    return facts;
}

static bool has_no_disk(const FileKey *key)
{
    return !major(key->device);
}

static bool generations_differ(const FileKey *a, const FileKey *b)
{
    return a->generation && b->generation && a->generation != b->generation;
}

/* The key that the kernel gives to our own mapping, which on these volumes is not that of stat. */
static FileKey key_when_mapped(const FileFacts *file, const void *mapped)
{
    LiveMapping own;
    bool differs = file->volume == VOLUME_BTRFS || file->volume == VOLUME_OVERLAY;
    return differs && process_find_mapping(PROCESS_SELF, (uintptr_t)mapped, &own) ? own.key : file->key;
}

Likeness file_likeness(const FileFacts *file, const void *mapped, const FileKey *key)
{
    if (!key->inode)
        return LIKENESS_UNKNOWN;
    if (is_same_inode(file->key.inode, key->inode) && !generations_differ(&file->key, key)) {
        if (file->volume == VOLUME_OVERLAY || (file->volume == VOLUME_BTRFS && has_no_disk(key)))
            return LIKENESS_PROBABLE;
        /* A device may have another number after a reboot. */
        return file->key.device == key->device || (key->generation && file->key.generation) ? LIKENESS_SAME
                                                                                            : LIKENESS_UNKNOWN;
    }
    FileKey own = key_when_mapped(file, mapped);
    if (file->volume == VOLUME_OVERLAY && own.inode == key->inode && own.device == key->device)
        return LIKENESS_PROBABLE;
    if (file->volume == VOLUME_UNSTEADY)
        return LIKENESS_UNKNOWN;
    if (own.device == key->device || file->key.device == key->device)
        return LIKENESS_OTHER_INODE;
    return file->volume == VOLUME_OVERLAY ? LIKENESS_UNKNOWN : LIKENESS_ON_OTHER_DEVICE;
}

bool file_keys_may_agree(const FileKey *a, const FileKey *b)
{
    return a->inode == b->inode && !generations_differ(a, b) &&
           (a->device == b->device || (has_no_disk(a) && has_no_disk(b)));
}
