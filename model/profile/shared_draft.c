#include "model/profile/shared_draft.h"

#include "model/profile/summary.h"

#include <stdatomic.h>

#define COUNT_COLUMN(name, Type, usual) +1 /* NOLINT(bugprone-macro-parentheses): it is a term of a sum */
enum { ARRAYS = TABLE_SAMPLES SAMPLE_COLUMNS(COUNT_COLUMN, COUNT_COLUMN) };

/* Its last user frees it. */
typedef struct {
    atomic_uint users;
    void *memory;
} Block;

/* The draft has one, and so has each snapshot. */
struct SharedDraft {
    Profile *profile;
    Block *draft;          /* for the names and all else that never moves */
    Block *arrays[ARRAYS]; /* NULL for those that the profile owns */
};

typedef struct {
    Profile profile; /* comes first */
    SharedDraft shared;
} ProfileSnapshot;

/* A table, or one column of the samples. */
typedef struct {
    void **items;
    size_t item_size, count, *capacity;
} Array;

static Array array_of(Profile *profile, size_t index)
{
#define TABLE(vec)                                                                                                     \
    {                                                                                                                  \
        (void **)&(vec).items, vec_item_size(&(vec)), (vec).count, &(vec).capacity                                     \
    }
#define COLUMN(name, Type, usual)                                                                                      \
    {(void **)&profile->samples.name, sizeof(Type), profile->samples.count, &profile->samples.capacity},
    const Array arrays[ARRAYS] = {TABLE(profile->locations), TABLE(profile->frames),
                                  TABLE(profile->stacks),    TABLE(profile->layouts.entries),
                                  TABLE(profile->raw_data),  SAMPLE_COLUMNS(COLUMN, COLUMN)};
    return arrays[index];
}

static Block *block_new(void *memory)
{
    Block *block = xcalloc(1, sizeof *block);
    block->users = 1;
    block->memory = memory;
    return block;
}

/* Returns the memory to its last user, and NULL to the others. */
static void *block_release(Block *block)
{
    void *memory = block->memory;
    if (--block->users)
        return NULL;
    free(block);
    return memory;
}

SharedDraft *shared_draft_new(Profile *draft)
{
    return xmemdup(&(SharedDraft){draft, .draft = block_new(draft)}, sizeof(SharedDraft));
}

static void release_all(const SharedDraft *shared)
{
    for (size_t i = 0; i < ARRAYS; i++) {
        if (!shared->arrays[i])
            continue;
        *array_of(shared->profile, i).items = NULL;
        free(block_release(shared->arrays[i]));
    }
    profile_free(block_release(shared->draft));
}

void shared_draft_free(SharedDraft *shared)
{
    stack_tree_rest(&shared->profile->stacks);
    release_all(shared);
    free(shared);
}

void shared_draft_take_copy(SharedDraft *shared, SharedTable table)
{
    for (size_t i = table; i < (table == TABLE_SAMPLES ? ARRAYS : table + 1U); i++) {
        Block *block = shared->arrays[i];
        if (!block)
            continue;
        const Array array = array_of(shared->profile, i);
        if (block->users > 1)
            *array.items = memcpy(xreallocarray(NULL, *array.capacity, array.item_size), block->memory,
                                  array.count * array.item_size);
        void *unused = block_release(block);
        if (unused != *array.items)
            free(unused);
        shared->arrays[i] = NULL;
    }
}

void shared_draft_make_room(SharedDraft *shared, SharedTable table, size_t rows)
{
    const Array array = array_of(shared->profile, table);
    if (array.count + rows <= *array.capacity)
        return;
    shared_draft_take_copy(shared, table);
    if (table == TABLE_SAMPLES)
        samples_reserve(&shared->profile->samples, rows);
    else
        *array.items = vec_grow(*array.items, array.capacity, array.count + rows, array.item_size);
}

/* The small tables are copied, so the owner is free to correct their rows. */
static void split_tables(Profile *draft, Profile *snapshot)
{
    *snapshot = *draft;
    *draft = (Profile){.has = snapshot->has,
                       .locations = snapshot->locations,
                       .frames = snapshot->frames,
                       .stacks = snapshot->stacks,
                       .samples = snapshot->samples,
                       .layouts = snapshot->layouts,
                       .raw_data = snapshot->raw_data,
                       .strings = snapshot->strings,
                       .memory = snapshot->memory,
                       .field_memory = snapshot->field_memory};
#define COPY(table) vec_append(&draft->table, snapshot->table.items, snapshot->table.count)
    COPY(runs);
    COPY(events);
    COPY(dsos);
    COPY(functions);
    COPY(sources);
    COPY(formats);
    snapshot->stacks = (StackTree){draft->stacks.items, .count = draft->stacks.count};
    snapshot->layouts = (Interner){.entries = draft->layouts.entries};
    snapshot->strings = (Interner){0};
    snapshot->memory = snapshot->field_memory = (Arena){0};
}

const Profile *shared_draft_snapshot(SharedDraft *shared, size_t first_row, const WordVec *counts)
{
    ProfileSnapshot *snapshot = xcalloc(1, sizeof *snapshot);
    Profile *draft = shared->profile, *profile = &snapshot->profile;
    split_tables(draft, profile);
    snapshot->shared = (SharedDraft){profile, .draft = shared->draft};
    shared->draft->users++;
    for (size_t i = 0; i < (counts ? ARRAYS : TABLE_SAMPLES); i++) {
        void *items = *array_of(draft, i).items;
        if (!items)
            continue;
        if (!shared->arrays[i])
            shared->arrays[i] = block_new(items);
        snapshot->shared.arrays[i] = shared->arrays[i];
        shared->arrays[i]->users++;
    }
    const Samples rows = samples_from(&draft->samples, first_row);
    profile->samples = counts ? rows : (Samples){0};
    if (!counts)
        samples_add_all(&profile->samples, &rows);
    profile_summarize(profile, counts);
    return profile;
}

void shared_draft_free_snapshot(const Profile *snapshot)
{
    release_all(&((const ProfileSnapshot *)snapshot)->shared);
    profile_free(snapshot);
}
