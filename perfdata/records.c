#include "perfdata/records.h"

#include "base/limits.h"
#include "perfdata/features.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

static void read_task(Cursor *body, Change *change)
{
    change->pid = (int32_t)cursor_u32(body);
    change->tid = (int32_t)cursor_u32(body);
}

/* In the records that it makes up, perf has left the generation 0, 1 or uninitialized. */
static FileKey read_file_key(Cursor identity, bool is_made_up)
{
    uint32_t major = cursor_u32(&identity), minor = cursor_u32(&identity);
    uint64_t inode = cursor_u64(&identity), generation = cursor_u64(&identity);
    return (FileKey){makedev(major, minor), inode, is_made_up || generation == 1 ? 0 : (uint32_t)generation};
}

static void read_map(Recording *recording, Cursor *body, const Record *record, Change *change)
{
    change->kind = CHANGE_MAP;
    read_task(body, change);
    change->start = cursor_u64(body);
    change->size = cursor_u64(body);
    change->file_offset = cursor_u64(body);
    change->is_kernel = (record->misc & MISC_MODE_MASK) == MISC_KERNEL;
    change->is_data = record->misc & MISC_MMAP_DATA;
    if (record->type != RECORD_MMAP2)
        return;
    const uint8_t *identity = cursor_take(body, 24);
    if (identity && (record->misc & MISC_MMAP_BUILD_ID)) {
        BuildId id = build_id_from(identity + 4, MIN(identity[0], BUILD_ID_BYTES));
        change->build_id = id.size ? arena_copy(&recording->arena, &id, sizeof id) : NULL;
    } else if (identity) {
        change->key = read_file_key(cursor_over(identity, 24, body->big_endian), !change->time);
    }
    change->is_data &= !(cursor_u32(body) & PROT_EXEC);
    change->is_on_huge_pages = cursor_u32(body) & MAP_FLAG_HUGE_PAGES;
}

static void read_fork(Cursor *body, const Record *record, Change *change)
{
    change->kind = CHANGE_FORK;
    change->pid = (int32_t)cursor_u32(body);
    change->parent_pid = (int32_t)cursor_u32(body);
    change->tid = (int32_t)cursor_u32(body);
    change->parent_tid = (int32_t)cursor_u32(body);
    change->is_synthesized = record->misc & MISC_FORK_SYNTHESIZED;
}

static void read_kernel_symbol(Cursor *body, Change *change)
{
    enum { UNREGISTERED = 1 };
    change->kind = CHANGE_KERNEL_SYMBOL;
    change->is_kernel = true;
    change->start = cursor_u64(body);
    change->size = cursor_u32(body);
    cursor_u16(body);
    change->is_data = cursor_u16(body) & UNREGISTERED;
}

static void add_change(Recording *recording, const Record *record, uint64_t position)
{
    Cursor body = record->body;
    Change change = {.time = events_trailer_time(&recording->events, body), .position = position};
    if (record->type == RECORD_COMM) {
        change.kind = record->misc & MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_COMM;
        read_task(&body, &change);
    } else if (record->type == RECORD_FORK) {
        read_fork(&body, record, &change);
    } else if (record->type == RECORD_KSYMBOL) {
        read_kernel_symbol(&body, &change);
    } else {
        read_map(recording, &body, record, &change);
    }
    int mode = record->misc & MISC_MODE_MASK;
    recording->damaged_changes += body.overrun;
    if (body.overrun || (change.kind == CHANGE_MAP && (mode == MISC_GUEST_KERNEL || mode == MISC_GUEST_USER)))
        return;
    bool starts_file =
        change.kind == CHANGE_MAP && !change.time && !change.file_offset && (change.key.inode || change.build_id);
    bool is_named = change.kind != CHANGE_FORK && (!change.is_data || starts_file);
    change.name =
        is_named ? arena_strndup(&recording->arena, (const char *)body.at, MIN(cursor_left(&body), LIMIT_NAME_READ))
                 : "";
    vec_push(&recording->changes, change);
}

static void add_early_fork(Recording *recording, Cursor note, uint64_t position)
{
    Change change = {.position = position, .kind = CHANGE_EARLY_FORK, .name = ""};
    change.pid = change.tid = (int32_t)cursor_u32(&note);
    change.parent_pid = change.parent_tid = (int32_t)cursor_u32(&note);
    if (!note.overrun && recording->changes.count < LIMIT_MAPPINGS)
        vec_push(&recording->changes, change);
}

static void add_exit(Recording *recording, Cursor body)
{
    uint32_t pid = cursor_u32(&body);
    cursor_u32(&body);
    uint32_t tid = cursor_u32(&body);
    cursor_u32(&body);
    uint64_t time = cursor_u64(&body);
    if (body.overrun || pid != tid || recording->ended_processes.count > LIMIT_MAPPINGS)
        return;
    map_set(&recording->ended_processes, pid, 0, true);
    recording->last_end_time = MAX(recording->last_end_time, time);
}

/* A cookie is unique across tasks, but the task is what the format promises. */
static void add_deferred_chain(Recording *recording, Cursor body)
{
    uint64_t cookie = cursor_u64(&body), count = cursor_u64(&body);
    const uint8_t *words = cursor_take_array(&body, count, 8);
    cursor_u32(&body);
    uint32_t tid = cursor_u32(&body);
    if (!words)
        return;
    map_set(&recording->deferred_by_cookie, cookie, tid, vec_next_index(&recording->deferred_chains));
    vec_push(&recording->deferred_chains,
             (RawArray){count ? arena_copy(&recording->arena, words, 8 * (size_t)count) : "", (size_t)count});
}

RawArray recording_deferred_chain(const Recording *recording, int32_t tid, uint64_t cookie)
{
    uint32_t index = map_get(&recording->deferred_by_cookie, cookie, (uint32_t)tid);
    return index == NONE ? (RawArray){0} : recording->deferred_chains.items[index];
}

static const char *aux_kind(uint32_t type)
{
    static const char *const kinds[] = {"unknown hardware", "Intel PT", "Intel BTS",
                                        "Arm CoreSight",    "Arm SPE",  "s390x diagnostic sampling",
                                        "HiSilicon PTT"};
    return kinds[type < ARRAY_LENGTH(kinds) ? type : 0];
}

bool record_apply(Recording *recording, const Record *record, uint64_t position, Error *error)
{
    enum { UPDATE_NAME = 2 };
    Cursor body = record->body;
    switch (record->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
    case RECORD_COMM:
    case RECORD_FORK:
    case RECORD_KSYMBOL:
        add_change(recording, record, position);
        return recording->changes.count <= LIMIT_MAPPINGS ||
               fail(error, "more than the limit of %d mappings and tasks", LIMIT_MAPPINGS);
    case RECORD_EXIT:
        add_exit(recording, body);
        break;
    case RECORD_LOST:
        cursor_u64(&body);
        recording->lost_records += cursor_u64(&body);
        break;
    case RECORD_LOST_SAMPLES:
        recording->lost_samples += record->misc & MISC_LOST_BY_FILTER ? 0 : cursor_u64(&body);
        break;
    case RECORD_DEFERRED_CHAIN:
        add_deferred_chain(recording, body);
        break;
    case RECORD_ATTR: {
        Cursor attr = cursor_slice(&body, attr_stated_size(body));
        return events_add(&recording->events, attr, body, error);
    }
    case RECORD_FINISHED_ROUND:
        coverage_read_note(&recording->switch_log.coverage, record);
        if (note_kind(record) == NOTE_EARLY_FORK)
            add_early_fork(recording, note_contents(record), position);
        break;
    case RECORD_THREAD_MAP:
        coverage_read_threads(&recording->switch_log.coverage, body);
        break;
    case RECORD_ID_INDEX:
        events_read_id_index(&recording->events, body);
        break;
    case RECORD_EVENT_TYPE:
        feature_read_event_type(recording, body);
        break;
    case RECORD_TRACING_DATA:
        feature_read(recording, FEATURE_TRACING_DATA, body);
        break;
    case RECORD_EVENT_UPDATE:
        if (cursor_u64(&body) == UPDATE_NAME) {
            uint32_t event = events_find_id(&recording->events, cursor_u64(&body));
            events_set_name(&recording->events, event, body);
        }
        break;
    case RECORD_FEATURE: {
        uint64_t feature = cursor_u64(&body);
        if (cursor_left(&body))
            feature_read(recording, feature, body);
        break;
    }
    case RECORD_BUILD_ID:
        feature_read_build_id(recording, record);
        break;
    case RECORD_AUXTRACE_INFO:
        recording->aux_kind = aux_kind(cursor_u32(&body));
        break;
    case RECORD_AUXTRACE:
        recording->aux_bytes += cursor_u64(&body);
        recording->aux_kind = recording->aux_kind ? recording->aux_kind : aux_kind(0);
        break;
    case RECORD_TIME_CONVERSION:
        recording->cycle_clock.shift = cursor_u64(&body) % 64;
        recording->cycle_clock.multiplier = cursor_u64(&body);
        recording->cycle_clock.zero = cursor_u64(&body);
        break;
    case RECORD_STAT:
        recording->has_counts = true;
        break;
    default:
        break;
    }
    return true;
}
