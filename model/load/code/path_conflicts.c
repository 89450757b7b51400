#include "model/load/code/path_conflicts.h"

#include "symbols/locate.h"
#include "symbols/provenance.h"

bool build_ids_contain(const BuildIds *ids, const BuildId *id)
{
    vec_foreach (known, ids)
        if (build_id_equal(known, id))
            return true;
    return false;
}

/* Those that are found by their keys tell their own ids. */
static void look_at_hand(const FilesAtPath *files, const SearchOptions *search)
{
    uint32_t variants = 0;
    vec_foreach (entry, files) {
        Identity *file = *entry;
        ElfFile *binary =
            file->id.size || !file->origin.key.inode ? NULL : locate_by_key(search, &file->origin, file->path);
        file->is_at_hand = binary && !was_written_after(file->origin.recording, binary);
        if (file->is_at_hand) {
            file->id = binary->build_id;
            file->is_on_overlay = binary->mapping->facts.volume == VOLUME_OVERLAY;
            file->origin.id_is_by_path = true;
            file->origin.variant = file->id.size ? 0 : ++variants;
        }
        elf_file_close(binary);
    }
}

/* Containers of one image each have a device of their own for one file. */
static bool is_same_binary(const Identity *file, const Identity *at_hand)
{
    return file->origin.offset_within == at_hand->origin.offset_within &&
           (file->id.size ? build_id_equal(&file->id, &at_hand->id)
                          : at_hand->is_on_overlay && file_keys_may_agree(&file->origin.key, &at_hand->origin.key));
}

/* A build needs only one way to its file. */
static void follow_those_at_hand(const FilesAtPath *files)
{
    enum { MOST_LEADERS = 256 };
    FilesAtPath leaders = {0};
    vec_foreach (file, files)
        if ((*file)->is_at_hand && leaders.count < MOST_LEADERS)
            vec_push(&leaders, *file);
    vec_foreach (entry, files) {
        Identity *file = *entry;
        for (size_t i = 0; i < leaders.count && leaders.items[i] != file; i++) {
            const Identity *leader = leaders.items[i];
            if (!is_same_binary(file, leader))
                continue;
            file->id = leader->id;
            file->origin = leader->origin;
            file->is_at_hand = true;
            break;
        }
    }
    vec_free(&leaders);
}

static bool is_unknown(const Identity *file)
{
    return !file->id.size && !file->is_at_hand;
}

/* Whether the keys name more than one file. */
static bool are_several(const FilesAtPath *files, bool only_unknown)
{
    const FileKey *first = NULL;
    vec_foreach (file, files) {
        const FileKey *key = &(*file)->origin.key;
        if (!key->inode || (only_unknown && !is_unknown(*file)))
            continue;
        if (first && !file_keys_may_agree(first, key))
            return true;
        first = first ? first : key;
    }
    return false;
}

/* The listed ids that no file is known to have. */
static BuildIds unclaimed_ids(const FilesAtPath *files, const BuildIds *listed)
{
    BuildIds unclaimed = {0};
    vec_foreach (id, listed) {
        bool is_claimed = false;
        vec_foreach (file, files)
            is_claimed |= build_id_equal(&(*file)->id, id);
        if (!is_claimed)
            vec_push(&unclaimed, *id);
    }
    return unclaimed;
}

/* One device holds a file and its replacement. A container that perf could look into may well have the host's build. */
static bool has_lost(const Identity *file, const Identity *claimant)
{
    return claimant && (file->origin.key.device == claimant->origin.key.device || file->origin.outlived_its_mapper);
}

void path_conflicts_settle(const FilesAtPath *files, const BuildIds *listed, const SearchOptions *search)
{
    if (files->count > 1 || listed->count > 1) {
        look_at_hand(files, search);
        follow_those_at_hand(files);
    }
    BuildIds unclaimed = unclaimed_ids(files, listed);
    bool is_by_elimination = unclaimed.count == 1 && !are_several(files, true), has_rivals = are_several(files, false);
    const Identity *claimant = NULL;
    vec_foreach (file, files)
        if ((*file)->is_at_hand && build_ids_contain(listed, &(*file)->id))
            claimant = *file;
    vec_foreach (entry, files) {
        Identity *file = *entry;
        if (!is_unknown(file))
            continue;
        file->origin.id_is_by_path = true;
        if (is_by_elimination) {
            file->id = unclaimed.items[0];
        } else if (listed->count > 1) {
            file->origin.conflict = CONFLICT_AMBIGUOUS;
        } else {
            file->id = listed->count ? listed->items[0] : file->id;
            file->origin.conflict = !has_rivals                ? CONFLICT_NONE
                                    : has_lost(file, claimant) ? CONFLICT_ID_OF_OTHER
                                                               : CONFLICT_POSSIBLE;
        }
    }
    vec_free(&unclaimed);
}
