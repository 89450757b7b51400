#include "model/query/paths/made_up_frames.h"

#include "model/profile/id_uses.h"
#include "model/query/filter/event_fields.h"
#include "model/query/filter/ranges.h"
#include "model/query/totals/pools.h"

#include <inttypes.h>

#define COPY_TABLE(copy, table)                                                                                        \
    do {                                                                                                               \
        memset(&(copy)->table, 0, sizeof(copy)->table);                                                                \
        vec_append(&(copy)->table, profile->table.items, profile->table.count);                                        \
    } while (0)

/* Returns its location. Equal names share one, so the two runs of a diff match. */
static uint32_t add_frame(MadeUpFrames *frames, const char *text)
{
    Profile *profile = &frames->profile;
    size_t known = frames->strings.entries.count;
    uint32_t id = intern(&frames->strings, text, strlen(text));
    if (id < known)
        return vec_next_index(&profile->locations) - (uint32_t)known + id;
    const char *name = interned(&frames->strings, id);
    uint32_t dso = vec_next_index(&profile->dsos) - 1;
    Frame frame = {vec_next_index(&profile->locations), vec_next_index(&profile->functions), name, .line.source = NONE};
    vec_push(&profile->functions, (Function){dso, name, NULL, true});
    vec_push(&profile->locations, (Location){dso, vec_next_index(&profile->frames), .frame_count = 1});
    vec_push(&profile->frames, frame);
    vec_push(&profile->frames, frame);
    return frame.location;
}

static const char *comm_of(const Thread *thread)
{
    return thread->comm && *thread->comm ? thread->comm : "[unnamed]";
}

static void add_pools(MadeUpFrames *frames, Cancel *cancel)
{
    const Threads *threads = &frames->profile.threads;
    Pools pools = {0};
    for (size_t i = 0; i < threads->count && !is_cancelled(cancel); i++)
        vec_push(&frames->roots, pools_add(&pools, comm_of(&threads->items[i]), 0));
    vec_foreach (root, &frames->roots)
        *root = add_frame(frames, buffer_string(&pools.items[*root].name));
    pools_free(&pools);
}

/* Wakers that are no threads share their pid, but are no process. */
static int32_t task_id(const Thread *thread, bool by_process)
{
    return by_process && thread->pid != NO_THREAD ? thread->pid : thread->tid;
}

/* A task goes by its latest name, and a process by that of its main thread. Which use of an id it is shows only where
 * the name does not tell. */
static void add_tasks(MadeUpFrames *frames, Cancel *cancel)
{
    const Profile *profile = &frames->profile;
    const Thread *threads = profile->threads.items;
    AUTO_FREE IdUses *uses = id_uses_find(profile);
    bool by_process = frames->split == SPLIT_PROCESS;
    Map namers = {0}, first_uses = {0};
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        int32_t id = task_id(&threads[i], by_process);
        uint64_t task = with_use((uint32_t)id, by_process ? uses[i].pid : uses[i].tid);
        uint32_t session = thread_session(profile, &threads[i]);
        if (map_intern(&namers, task, session, i) != i && threads[i].tid == id)
            map_set(&namers, task, session, i);
    }
    for (uint32_t i = 0; i < profile->threads.count && !is_cancelled(cancel); i++) {
        int32_t id = task_id(&threads[i], by_process);
        uint16_t use = by_process ? uses[i].pid : uses[i].tid;
        uint32_t session = thread_session(profile, &threads[i]);
        const char *comm = comm_of(&threads[map_get(&namers, with_use((uint32_t)id, use), session)]);
        uint64_t number = profile_baseline(profile) ? (uint32_t)id : task_number(profile, session, id);
        if (use && map_intern(&first_uses, hash_text(comm) + (uint32_t)id, session, use) != use)
            number = with_use(number, use);
        AUTO_BUFFER name = {0};
        buffer_add(&name, comm);
        if (threads[i].pid != NO_THREAD) {
            buffer_add(&name, " ");
            add_task_number(number, &name);
        }
        vec_push(&frames->roots, add_frame(frames, buffer_string(&name)));
    }
    map_free(&namers);
    map_free(&first_uses);
}

static void add_cpus(MadeUpFrames *frames, Cancel *cancel)
{
    frames->roots = (IndexVec){indices_new(NO_CPU + 1), NO_CPU + 1, NO_CPU + 1};
    for (size_t i = 0; i < frames->profile.sample_count && !is_cancelled(cancel); i++) {
        uint16_t cpu = profile_sample(&frames->profile, i).cpu;
        if (frames->roots.items[cpu] != NONE)
            continue;
        AUTO_FREE char *name = cpu == NO_CPU ? xstrdup("[cpu not recorded]") : xprintf("cpu %d", cpu);
        frames->roots.items[cpu] = add_frame(frames, name);
    }
}

/* A string stands for itself, as a command's name does. A number alone would say nothing. */
static void add_field_values(MadeUpFrames *frames, Cancel *cancel)
{
    const Profile *profile = &frames->profile;
    const EventField **fields = fields_by_format(profile, frames->field);
    AUTO_BUFFER name = {0};
    buffer_printf(&name, "[no %s]", frames->field);
    uint32_t missing = add_frame(frames, buffer_string(&name));
    vec_push(&frames->roots, missing);
    for (size_t i = 0; i < profile->raw_data.count && !is_cancelled(cancel); i++) {
        const RawData *data = &profile->raw_data.items[i];
        const EventField *field = fields[data->format];
        Cursor bytes = field ? field_bytes(&profile->formats.items[data->format], field, data) : (Cursor){0};
        if (!field || bytes.overrun) {
            vec_push(&frames->roots, missing);
            continue;
        }
        name.count = 0;
        if (field->kind != VALUE_TEXT || !cursor_left(&bytes) || !*bytes.at) {
            buffer_add(&name, field->name);
            buffer_add(&name, "=");
        }
        field_add_value(field, bytes, &name);
        vec_push(&frames->roots, add_frame(frames, buffer_string(&name)));
    }
    free((void *)fields);
}

MadeUpFrames *made_up_frames_new(const Profile *profile, SplitBy split, const char *field, Cancel *cancel)
{
    MadeUpFrames *frames = xmemdup(&(MadeUpFrames){.profile = *profile, .split = split}, sizeof *frames);
    frames->field = field ? xstrdup(field) : NULL;
    Profile *longer = &frames->profile;
    COPY_TABLE(longer, dsos);
    COPY_TABLE(longer, functions);
    COPY_TABLE(longer, locations);
    COPY_TABLE(longer, frames);
    vec_push(&longer->dsos,
             (Dso){"[none]", "[none]", .is_made_up = true, .family = vec_next_index(&longer->dsos), .tried = ""});
    frames->not_my_code = add_frame(frames, "[not my code]");
    frames->hidden = add_frame(frames, "[hidden]");
    if (split == SPLIT_COMM)
        add_pools(frames, cancel);
    if (split == SPLIT_PROCESS || split == SPLIT_THREAD)
        add_tasks(frames, cancel);
    for (State state = 0; split == SPLIT_STATE && state < STATES; state++)
        vec_push(&frames->roots, add_frame(frames, state_names[state]));
    if (split == SPLIT_CPU)
        add_cpus(frames, cancel);
    if (field)
        add_field_values(frames, cancel);
    for (size_t i = 0; split == SPLIT_RUN && i < profile->threads.count; i++)
        vec_push(&frames->roots, add_frame(frames, profile->runs.items[profile->threads.items[i].run].name));
    if (!is_cancelled(cancel))
        return frames;
    made_up_frames_free(frames);
    return NULL;
}

void made_up_frames_free(MadeUpFrames *frames)
{
    if (!frames)
        return;
    vec_free(&frames->profile.dsos);
    vec_free(&frames->profile.functions);
    vec_free(&frames->profile.locations);
    vec_free(&frames->profile.frames);
    vec_free(&frames->roots);
    interner_free(&frames->strings);
    free(frames->field);
    free(frames);
}
