#include "tests/unit/support/oracle.h"

#include "base/text.h"

#include "tests/unit/support/unit.h"

enum { KERNEL = 1, PROGRAM = 2, MOST_STEPS = 64 };

static const char *rarely(uint64_t *seed, const char *value)
{
    return random_below(seed, 7) ? NULL : value;
}

static PatternList rare_function(uint64_t *seed)
{
    static const char *const names[] = {"^f$", "^g$", "^twin$"};
    const char *name = names[random_below(seed, ARRAY_LENGTH(names))];
    return rarely(seed, name) ? (PatternList){{name}, 1} : (PatternList){{NULL}, 0};
}

Query random_query(uint64_t *seed)
{
    static const char *const dsos[] = {
        NULL, NULL, NULL, NULL, "program", "!program", "libc++.so.1", "[kernel.kallsyms]", "![kernel.kallsyms]"};
    Query query = {.event = rarely(seed, "faults")};
    query.tid = rarely(seed, "11-13");
    query.cpu = rarely(seed, "1");
    query.time = rarely(seed, "0.102-0.403");
    query.dso = dsos[random_below(seed, ARRAY_LENGTH(dsos))];
    query.dso_mode = random_below(seed, DSO_MODES);
    query.symbol = rare_function(seed).items[0];
    query.root = rare_function(seed).items[0];
    query.focus = rare_function(seed);
    query.drop = rare_function(seed);
    query.prune = rare_function(seed);
    query.hide = rare_function(seed);
    query.no_kernel = !random_below(seed, 4);
    query.my_code = !random_below(seed, 6);
    query.max_stack = random_below(seed, 2) ? random_below(seed, 6) : 0;
    query.no_inline = !random_below(seed, 3);
    query.group_by = random_below(seed, 2) ? GROUP_FUNCTION : random_below(seed, GROUP_KINDS);
    query.split_by = random_below(seed, 4) ? SPLIT_NONE : random_below(seed, SPLIT_FIELD);
    query.fold_recursion = !random_below(seed, 3);
    query.sort = random_below(seed, 3);
    return query;
}

static bool is_named(const Profile *profile, uint32_t frame, const char *pattern)
{
    const char *name = frame_function(profile, frame)->name;
    return pattern && strlen(name) + 2 == strlen(pattern) && starts_with(pattern + 1, name);
}

static bool is_in_dsos(const Profile *profile, const Query *query, uint32_t frame)
{
    return text_equal(frame_dso(profile, frame)->name, query->dso + (*query->dso == '!'));
}

static bool is_in_hidden_dso(const Profile *profile, const Query *query, uint32_t frame)
{
    return (query->no_kernel && frame_dso(profile, frame)->family == KERNEL) ||
           (query->dso && query->dso_mode == DSO_MODE_FRAMES &&
            is_in_dsos(profile, query, frame) == (*query->dso == '!'));
}

/* Line 0 says nothing of the file, so then the function's first real line does. */
static const char *file_of(const Profile *profile, uint32_t frame)
{
    frame = MIN(frame, location_host_frame(frame_location(profile, frame)));
    for (uint32_t other = 0; !frame_line(profile, frame).number && other < profile->frames.count; other++)
        if (frame_at(profile, other)->function == frame_at(profile, frame)->function &&
            frame_line(profile, other).number)
            return frame_file(profile, other);
    return frame_file(profile, frame);
}

static bool is_hidden(const Profile *profile, const Query *query, uint32_t frame)
{
    uint32_t first = MIN(frame, location_host_frame(frame_location(profile, frame)));
    while (frame_at(profile, first)->repeats)
        first--;
    return is_named(profile, frame, query->hide.items[0]) ||
           (query->my_code &&
            (frame_dso(profile, frame)->family != PROGRAM || starts_with(file_of(profile, first), "/usr/")));
}

static bool sample_passes(const Profile *profile, const Query *query, const Sample *sample)
{
    int32_t tid = profile->threads.items[sample->thread].tid;
    uint64_t milliseconds = (sample->time - profile->start_time) / 1000000;
    return text_equal(profile->events.items[sample->event].name, query->event ? query->event : "cycles") &&
           (!query->tid || (tid >= 11 && tid <= 13)) && (!query->cpu || sample->cpu == 1) &&
           (!query->time || (milliseconds > 102 && milliseconds < 403));
}

/* Leaf first. */
typedef struct {
    uint32_t items[MOST_STEPS];
    size_t count;
} Frames;

static bool stack_passes(const Profile *profile, const Query *query, const Frames *frames)
{
    bool focused = !query->focus.count, dropped = false, has_dso = false;
    size_t leaf = 0;
    for (size_t i = 0; i < frames->count; i++) {
        focused |= is_named(profile, frames->items[i], query->focus.items[0]);
        dropped |= is_named(profile, frames->items[i], query->drop.items[0]);
        has_dso |= query->dso && is_in_dsos(profile, query, frames->items[i]);
    }
    while (query->no_kernel && leaf + 1 < frames->count && frame_dso(profile, frames->items[leaf])->family == KERNEL)
        leaf++;
    if (query->dso && query->dso_mode != DSO_MODE_LEAF && dso_is_unmapped(frame_dso(profile, frames->items[leaf])))
        return false;
    return focused && !dropped && (!query->dso || query->dso_mode != DSO_MODE_STACK || has_dso != (*query->dso == '!'));
}

static uint32_t shown_frame(const Profile *profile, const Query *query, uint32_t frame)
{
    return query->no_inline ? location_plain_frame(frame_location(profile, frame)) : frame;
}

static bool is_shown(const Profile *profile, const Query *query, uint32_t frame)
{
    return query->no_inline ? frame == location_host_frame(frame_location(profile, frame))
                            : !frame_at(profile, frame)->repeats;
}

/* With inlines off a match counts for the frame that is shown, which is the last of its chain. */
static size_t outermost(const Profile *profile, const Query *query, const Frames *frames, const char *pattern)
{
    for (size_t i = frames->count; i--;) {
        if (!is_named(profile, frames->items[i], pattern) || frame_at(profile, frames->items[i])->repeats)
            continue;
        while (!is_shown(profile, query, frames->items[i]))
            i++;
        return i;
    }
    return SIZE_MAX;
}

/* False if the sample is left out. */
static bool shape(const Profile *profile, const Query *query, Frames *frames)
{
    size_t root = outermost(profile, query, frames, query->root), leaf;
    if (query->root && root == SIZE_MAX)
        return false;
    frames->count = query->root ? root + 1 : frames->count;
    leaf = outermost(profile, query, frames, query->prune.items[0]);
    Frames kept = {0};
    bool has_shown_dso = false;
    for (size_t i = leaf == SIZE_MAX ? 0 : leaf, addresses = 0, last = SIZE_MAX; i < frames->count; i++) {
        uint32_t frame = frames->items[i];
        size_t address = i - (frame - frame_location(profile, frame)->first_frame);
        has_shown_dso |= !is_in_hidden_dso(profile, query, frame);
        if (!is_shown(profile, query, frame) || is_in_hidden_dso(profile, query, frame) ||
            is_hidden(profile, query, shown_frame(profile, query, frame)))
            continue;
        addresses += address != last;
        last = address;
        if (!query->max_stack || addresses <= query->max_stack)
            kept.items[kept.count++] = shown_frame(profile, query, frame);
    }
    *frames = kept;
    return has_shown_dso;
}

static bool leaf_passes(const Profile *profile, const Query *query, const Frames *frames)
{
    bool by_dso = query->dso && query->dso_mode == DSO_MODE_LEAF, is_symbol = !query->symbol;
    if (!frames->count)
        return is_symbol && (!by_dso || *query->dso == '!');
    uint32_t leaf = frames->items[0];
    const Location *location = frame_location(profile, leaf);
    for (uint32_t frame = query->no_inline ? location->first_frame : leaf; frame < location_plain_frame(location);
         frame++)
        is_symbol |= is_named(profile, frame, query->symbol) && !is_hidden(profile, query, frame);
    return is_symbol && (!by_dso || (!dso_is_unmapped(frame_dso(profile, leaf)) &&
                                     is_in_dsos(profile, query, leaf) != (*query->dso == '!')));
}

static bool share_a_row(const Profile *profile, GroupBy group, uint32_t a, uint32_t b)
{
    bool same_function = frame_at(profile, a)->function == frame_at(profile, b)->function;
    bool same_dso = frame_dso(profile, a)->family == frame_dso(profile, b)->family;
    return group == GROUP_FUNCTION ? same_function
           : group == GROUP_LINE   ? same_function && source_line_equal(frame_line(profile, a), frame_line(profile, b))
           : group == GROUP_ADDRESS
               ? same_function && frame_location(profile, a)->address == frame_location(profile, b)->address
           : group == GROUP_FILE ? file_of(profile, a) == file_of(profile, b) && (file_of(profile, a) || same_dso)
                                 : same_dso;
}

static void count_sample(const Result *result, const Sample *sample, Count *count)
{
    const Profile *profile = result->analysis->profile;
    const Query *query = &result->query;
    const Stack *stack = &profile->stacks.items[sample->stack];
    Frames frames = {0};
    for (uint32_t depth = 0; depth < stack->depth; depth++)
        for (uint32_t i = 0; i < stack_location(profile, stack, depth)->frame_count; i++)
            frames.items[frames.count++] = stack_location(profile, stack, depth)->first_frame + i;
    if (!sample_passes(profile, query, sample) || !stack_passes(profile, query, &frames) ||
        !shape(profile, query, &frames) || !leaf_passes(profile, query, &frames))
        return;
    const MadeUpFrames *made_up = result->made_up;
    if (!frames.count)
        frames.items[frames.count++] =
            result->profile->locations.items[query->my_code ? made_up->not_my_code : made_up->hidden].first_frame;
    if (query->split_by)
        frames.items[frames.count++] = result->profile->locations.items[made_up_root(made_up, sample)].first_frame;

    bool seen[MOST_KEYS] = {0}, is_old = thread_is_baseline(profile, &profile->threads.items[sample->thread]);
    count->passed[is_old] += sample->weight;
    count->self[result->key_of_frame[frames.items[0]]][is_old] += sample->weight;
    for (size_t i = 0; i < frames.count; i++) {
        Key key = result->key_of_frame[frames.items[i]];
        count->total[key][is_old] += seen[key] ? 0 : sample->weight;
        seen[key] = true;
        if (i)
            count->calls[key][result->key_of_frame[frames.items[i - 1]]] = true;
    }
}

Count *oracle_count(const Result *result)
{
    const Profile *profile = result->analysis->profile;
    assert_true(result->key_count <= MOST_KEYS);
    for (uint32_t a = 0; a < profile->frames.count; a++)
        for (uint32_t b = 0; b < a; b++)
            if (share_a_row(profile, result->query.group_by, a, b) !=
                (result->key_of_frame[a] == result->key_of_frame[b]))
                fail_msg("frames %u and %u are grouped wrongly", a, b);
    Count *count = xcalloc(1, sizeof *count);
    for (size_t number = 0; number < profile->sample_count; number++) {
        const Sample sample = profile_sample(profile, number);
        count_sample(result, &sample, count);
    }
    return count;
}
