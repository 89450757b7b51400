#include "model/query/paths/recursion.h"

#include "model/query/parts.h"

/* A frame that stays. */
typedef struct {
    uint32_t frame;
    Key key;
    uint32_t level; /* in the unfolded path */
} KeptFrame;

/* The frames that stay of those so far. */
typedef struct {
    uint32_t count;
    uint32_t newest; /* the last that brought a key for the first time. Those before it can no longer change */
} KeptPrefix;

/* Where paths part, and what was kept up to there. */
typedef struct {
    uint32_t end;
    KeptPrefix prefix;
    size_t copy; /* of its frames from the newest on */
} FoldedFork;

typedef struct {
    uint32_t met_until; /* the end of the paths that have it further out */
    uint32_t index;     /* where it was last kept, which need not hold any more */
} KeyPlace;

typedef struct {
    uint32_t frame;
    Key key;
} ShownKey;

typedef struct {
    const Result *result;
    PathTable *folded;
    ShownKey *shown;     /* in the order of the shown frames */
    uint32_t most_shown; /* at one location */
    Stack *stacks;       /* for each path */
} RecursionFolder;

typedef struct {
    RecursionFolder whole;
    VEC(KeptFrame) kept, copies;
    KeptPrefix now;
    uint32_t unchanged; /* so many of the kept are still those of the last folded path */
    KeyPlace *places;
    VEC(FoldedFork) forks;
    IndexVec previous; /* the frames of the last folded path */
    Arena nodes;
    uint32_t deepest;
} FoldedPart;

/* Going from the root inwards, it takes out each loop that brings no key for the first time. So every key stays, and
 * each frame still calls the next. */
static inline KeptPrefix take_frame(KeptFrame *kept, KeptPrefix now, KeyPlace *place, KeptFrame frame, Range paths)
{
    uint32_t index = now.count;
    if (place->met_until <= paths.start) {
        place->met_until = (uint32_t)paths.end;
        now.newest = index;
    } else if (place->index - now.newest < now.count - now.newest && kept[place->index].key == frame.key) {
        index = place->index;
    }
    kept[place->index = index] = frame;
    return (KeptPrefix){index + 1, now.newest};
}

static void take_branch(FoldedPart *part, const PathBranch branch)
{
    const Result *result = part->whole.result;
    const uint32_t *first_shown = result->unfolded.first_shown, *location = branch.locations;
    const ShownKey *shown = part->whole.shown;
    const bool takes_loops = result->query.fold_recursion;
    vec_reserve(&part->kept, part->now.count + (size_t)branch_levels(&branch) * part->whole.most_shown);
    KeyPlace *places = part->places;
    KeptFrame *kept = part->kept.items;
    KeptPrefix now = part->now;
    part->unchanged = MIN(part->unchanged, now.newest);
    for (uint32_t level = position_level(branch.first), skipped = position_index(branch.first);
         level <= position_level(branch.last); level++, location++, skipped = 0) {
        uint32_t end = first_shown[*location + 1];
        if (level == position_level(branch.last))
            end = MIN(end, first_shown[*location] + position_index(branch.last) + 1);
        for (const ShownKey *at = shown + first_shown[*location] + skipped; at < shown + end; at++) {
            now = take_frame(kept, now, &places[at->key], (KeptFrame){at->frame, at->key, level},
                             (Range){branch.path, branch.end});
            now.newest = takes_loops ? now.newest : now.count - 1;
        }
    }
    part->now = now;
}

static void return_to_fork(FoldedPart *part, uint32_t path)
{
    for (; part->forks.count && vec_last(&part->forks).end <= path; part->forks.count--)
        part->copies.count = vec_last(&part->forks).copy;
    const FoldedFork fork = part->forks.count ? vec_last(&part->forks) : (FoldedFork){0};
    part->now = fork.prefix;
    for (uint32_t i = fork.prefix.newest; i < fork.prefix.count; i++) {
        part->kept.items[i] = part->copies.items[fork.copy + i - fork.prefix.newest];
        part->places[part->kept.items[i].key].index = i;
    }
}

static void note_fork(FoldedPart *part, uint32_t end)
{
    vec_push(&part->forks, (FoldedFork){end, part->now, part->copies.count});
    vec_append(&part->copies, part->kept.items + part->now.newest, part->now.count - part->now.newest);
}

static void add_path(FoldedPart *part, uint32_t index)
{
    const PathTable *unfolded = &part->whole.result->unfolded;
    const Path *whole = &unfolded->items[index];
    const KeptFrame *kept = part->kept.items;
    const uint32_t depth = part->now.count;
    const bool may_share = part->previous.count && unfolded->forks[index] && whole[-1].end == whole->end;
    uint32_t shared = may_share ? part->unchanged : 0, inferred = 0;
    while (may_share && shared < MIN(depth, part->previous.count) && part->previous.items[shared] == kept[shared].frame)
        shared++;
    while (inferred < depth && kept[inferred].level < whole->stack->inferred)
        inferred++;
    part->previous.count = shared;
    vec_reserve(&part->previous, depth - shared);
    for (uint32_t i = shared; i < depth; i++)
        part->previous.items[i] = kept[i].frame;
    part->previous.count = part->unchanged = depth;
    Stack *stack = &part->whole.stacks[index];
    *stack = (Stack){arena_copy(&part->nodes, part->previous.items + shared, (depth - shared) * sizeof(uint32_t)),
                     shared ? (uint32_t)(stack - stack_owner(stack - 1, shared - 1)) : 0,
                     shared,
                     depth,
                     inferred & MOST_INFERRED,
                     whole->end};
    Path *path = memcpy(&part->whole.folded->items[index], whole, sizeof *path);
    path->stack = stack;
    path->made_up_root = whole->made_up_root == NONE ? NONE : *shown_frames(unfolded, whole->made_up_root);
    path->top = position_at(0, 0);
    path->leaf = position_at(depth - 1, 0);
    part->whole.folded->forks[index] =
        shared ? MIN(position_at(shared, 0), MIN(path->leaf, path[-1].leaf) + 1) : MIN(unfolded->forks[index], 1);
    part->deepest = MAX(part->deepest, depth);
}

static void fold_branches(void *context, PathBranches branches)
{
    FoldedPart *part = context;
    const PathBranch *branch = branches.items, *limit = branch + branches.count;
    while (branch < limit) {
        const uint32_t path = branch->path;
        return_to_fork(part, path);
        for (; branch < limit && branch->path == path; branch++) {
            if (branch->first != POSITION_ABOVE)
                take_branch(part, *branch);
            if (branch->end > path + 1)
                note_fork(part, branch->end);
        }
        add_path(part, path);
    }
}

static void *fold_part(void *context, uint32_t first, uint32_t end)
{
    const RecursionFolder *whole = context;
    FoldedPart part = {*whole, .places = xcalloc(whole->result->key_count, sizeof(KeyPlace))};
    walk_branches(&whole->result->unfolded, first, end, whole->result->analysis->cancel, fold_branches, &part);
    vec_free(&part.kept);
    vec_free(&part.copies);
    free(part.places);
    vec_free(&part.forks);
    vec_free(&part.previous);
    return xmemdup(&part, sizeof part);
}

static void take_part(void *context, void *found)
{
    PathTable *folded = ((RecursionFolder *)context)->folded;
    AUTO_FREE FoldedPart *part = found;
    folded->deepest = MAX(folded->deepest, part->deepest);
    arena_absorb(&folded->memory, &part->nodes);
}

PathTable fold_paths(const Result *result)
{
    const uint32_t count = result->unfolded.count, frames = vec_next_index(&result->profile->frames);
    PathTable folded = {xreallocarray(NULL, count, sizeof(Path)),
                        count,
                        xreallocarray(NULL, count, sizeof(Position)),
                        .deepest_top = position_at(0, 0),
                        .location_count = frames,
                        .first_shown = indices_new(frames + 1),
                        .shown_frames = indices_new(frames + 1)};
    for (uint32_t frame = 0; frame <= frames; frame++)
        folded.first_shown[frame] = folded.shown_frames[frame] = frame;
    const PathTable *unfolded = &result->unfolded;
    AUTO_FREE ShownKey *shown = xcalloc(frames, sizeof *shown);
    RecursionFolder folding = {result, &folded, shown, 0, arena_alloc(&folded.memory, count * sizeof(Stack))};
    for (uint32_t i = 0; i < unfolded->first_shown[unfolded->location_count]; i++)
        shown[i] = (ShownKey){unfolded->shown_frames[i], result->key_of_frame[unfolded->shown_frames[i]]};
    for (uint32_t location = 0; location < unfolded->location_count; location++)
        folding.most_shown = MAX(folding.most_shown, shown_count(unfolded, location));
    work_in_parts(result->analysis, count, result->key_count, fold_part, take_part, &folding);
    return folded;
}
