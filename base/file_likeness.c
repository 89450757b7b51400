#include "base/file_likeness.h"

#include "base/processes.h"

/* The key that the kernel gives to our own mapping, which on these volumes is not that of stat. */
static FileKey key_when_mapped(const FileFacts *file, const void *mapped)
{
    LiveMapping own;
    bool differs = file->volume == VOLUME_BTRFS || file->volume == VOLUME_OVERLAY;
    return differs && process_find_mapping(PROCESS_SELF, (uintptr_t)mapped, &own) ? own.key : file->key;
}

FileLikeness file_likeness(const FileFacts *file, const void *mapped, const FileKey *key)
{
    if (!key->inode)
        return LIKENESS_UNKNOWN;
    if (is_same_inode(file->key.inode, key->inode) && !file_key_generations_differ(&file->key, key)) {
        if (file->volume == VOLUME_OVERLAY || (file->volume == VOLUME_BTRFS && file_key_has_no_disk(key)))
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
