#include "base/file_key.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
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

bool file_keys_may_agree(const FileKey *a, const FileKey *b)
{
    return a->inode == b->inode && !file_key_generations_differ(a, b) &&
           (a->device == b->device || (file_key_has_no_disk(a) && file_key_has_no_disk(b)));
}
