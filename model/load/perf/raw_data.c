#include "model/load/perf/raw_data.h"

#include "base/limits.h"

#include <inttypes.h>

enum { RECENT = 4096 };

typedef struct {
    char apart[CACHE_LINE];
    RawDataTable table;
} ChunkData;

typedef struct {
    Arena memory;
    uint64_t damaged;
    uint32_t recent[RECENT]; /* numbers by hash. Most data repeats, and this finds that out without a cache miss. */
} WorkerData;

struct RawDataKeeper {
    const Profile *profile;
    uint32_t *format_of_event; /* also of those that a stream adds later */
    ChunkData *chunks;
    WorkerData *workers;
    size_t worker_count;
};

RawDataKeeper *raw_data_keeper_new(const Profile *profile, size_t chunks, size_t workers)
{
    if (!profile->formats.count)
        return NULL;
    RawDataKeeper keeper = {profile, indices_new(LIMIT_EVENTS), xcalloc(chunks, sizeof(ChunkData)),
                            xcalloc(workers, sizeof(WorkerData)), workers};
    for (uint32_t i = 0; i < profile->formats.count; i++)
        keeper.format_of_event[profile->formats.items[i].event] = i;
    return xmemdup(&keeper, sizeof keeper);
}

static bool is_damaged(const Format *format, const RawData *data)
{
    vec_foreach (field, format)
        if (field->place == DATA_IN_PLACE ? field->offset + field->size > data->size
                                          : field_bytes(format, field, data).overrun)
            return true;
    return false;
}

/* It only picks a slot, so the words need not wait for each other's products. */
static uint32_t recent_slot(const RawData *data)
{
    uint64_t sum = data->format;
    for (size_t at = 0; at + sizeof sum <= data->size; at += sizeof sum)
        sum = (sum << 7 | sum >> 57) + load_u64(data->bytes + at, BYTE_ORDER == BIG_ENDIAN);
    if (data->size >= sizeof(uint32_t))
        sum += load_u32(data->bytes + data->size - sizeof(uint32_t), BYTE_ORDER == BIG_ENDIAN);
    return hash_mix(sum) % RECENT;
}

uint32_t raw_data_keep(RawDataKeeper *keeper, size_t chunk, size_t worker_index, const RawSample *sample)
{
    RawData data = {sample->raw.bytes, keeper->format_of_event[sample->event], (uint16_t)sample->raw.count};
    if (data.format == NONE || sample->attr->is_of_blocked_thread)
        return 0;
    WorkerData *worker = &keeper->workers[worker_index];
    RawDataTable *table = &keeper->chunks[chunk].table;
    if (!table->count)
        memset(worker->recent, 0, sizeof worker->recent);
    uint32_t *recent = &worker->recent[recent_slot(&data)];
    const RawData *known = *recent ? &table->items[*recent - 1] : NULL;
    if (known && known->format == data.format && known->size == data.size &&
        !memcmp(known->bytes, data.bytes, data.size))
        return *recent;
    data.bytes = arena_copy(&worker->memory, data.bytes, data.size);
    vec_push(table, data);
    if (!is_damaged(&keeper->profile->formats.items[data.format], &data))
        *recent = vec_next_index(table);
    else
        worker->damaged++;
    return vec_next_index(table);
}

uint32_t raw_data_join(RawDataKeeper *keeper, size_t chunk, SampleTables *tables)
{
    RawDataTable *table = &keeper->chunks[chunk].table;
    uint32_t before = vec_next_index(&tables->raw_data);
    vec_append(&tables->raw_data, table->items, table->count);
    vec_free(table);
    return before;
}

void raw_data_keeper_finish(RawDataKeeper *keeper, SampleTables *tables, Warnings *warnings)
{
    uint64_t damaged = 0;
    for (size_t i = 0; i < keeper->worker_count; i++) {
        damaged += keeper->workers[i].damaged;
        arena_absorb(&tables->raw_memory, &keeper->workers[i].memory);
    }
    if (damaged)
        warnings_add(warnings, "the raw data of %" PRIu64 " samples does not fit their format: some fields are missing",
                     damaged);
    free(keeper->format_of_event);
    free(keeper->chunks);
    free(keeper->workers);
    free(keeper);
}
