#include "model/query/paths/recursion.h"

#include "model/query/parts.h"
#include "model/query/paths/branches.h"

/* A frame that stays. */
typedef struct {
    uint32_t shown; /* its place among the shown frames, which is its location in the folded tree */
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
    const Result *result;
    PathTable *folded;
    Key *keys;           /* for each shown frame */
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
    IndexVec previous; /* the locations of the last folded path */
    Arena nodes;
    uint32_t deepest;
} FoldedPart;

/* Going from the root inwards, it takes out each loop that brings no key for the first time. So every key stays, and
 * each frame still calls the next. */
static void take_branch(FoldedPart *part, const PathBranch branch)
{
    const uint32_t *first_shown = part->whole.result->unfolded.first_shown, *location = branch.locations,
                   last = position_level(branch.last);
    const Key *keys = part->whole.keys;
    const bool takes_loops = part->whole.result->query.fold_recursion;
    vec_reserve(&part->kept, part->now.count + (size_t)branch_levels(&branch) * part->whole.most_shown);
    KeyPlace *places = part->places;
    KeptFrame *kept = part->kept.items;
    KeptPrefix now = part->now;
    part->unchanged = MIN(part->unchanged, now.newest);
    for (uint32_t level = position_level(branch.first), skipped = position_index(branch.first); level <= last;
         level++, location++, skipped = 0) {
        uint32_t end = first_shown[*location + 1];
        if (level == last)
            end = MIN(end, first_shown[*location] + position_index(branch.last) + 1);
        for (uint32_t shown = first_shown[*location] + skipped; shown < end; shown++) {
            KeyPlace *place = &places[keys[shown]];
            if (place->met_until <= branch.path) {
                place->met_until = branch.end;
                now.newest = now.count;
            } else if (place->index - now.newest < now.count - now.newest &&
                       keys[kept[place->index].shown] == keys[shown]) {
                now.count = place->index;
            } else if (!takes_loops) {
                now.newest = now.count;
            }
            place->index = now.count;
            kept[now.count++] = (KeptFrame){shown, level};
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
        part->places[part->whole.keys[part->kept.items[i].shown]].index = i;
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
    while (may_share && shared < MIN(depth, part->previous.count) && part->previous.items[shared] == kept[shared].shown)
        shared++;
    while (inferred < depth && kept[inferred].level < whole->stack->inferred)
        inferred++;
    part->previous.count = shared;
    vec_reserve(&part->previous, depth - shared);
    uint32_t *own = arena_alloc(&part->nodes, (depth - shared) * sizeof *own), *previous = part->previous.items;
    for (uint32_t i = shared; i < depth; i++)
        own[i - shared] = previous[i] = kept[i].shown;
    part->previous.count = part->unchanged = depth;
    Stack *stack = &part->whole.stacks[index];
    const uint32_t to_parent = shared ? (uint32_t)(stack - stack_owner(stack - 1, shared - 1)) : 0;
    *stack = (Stack){own, to_parent, shared, depth, inferred & MOST_INFERRED, whole->end};
    Path *path = memcpy(&part->whole.folded->items[index], whole, sizeof *path);
    path->stack = stack;
    path->made_up_root = whole->made_up_root == NONE ? NONE : unfolded->first_shown[whole->made_up_root];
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
    arena_absorb(&folded->memory, &part->nodes);
    folded->deepest = MAX(folded->deepest, part->deepest);
}

PathTable fold_paths(const Result *result)
{
    const PathTable *unfolded = &result->unfolded;
    const uint32_t count = unfolded->count, shown = shown_total(unfolded);
    PathTable folded = {xreallocarray(NULL, count, sizeof(Path)),
                        count,
                        xreallocarray(NULL, count, sizeof(Position)),
                        .deepest_top = position_at(0, 0),
                        .location_count = shown,
                        .first_shown = indices_new(shown + 1),
                        .shown_frames = xmemdup(unfolded->shown_frames, shown * sizeof(uint32_t))};
    AUTO_FREE Key *keys = indices_new(shown);
    RecursionFolder folding = {result, &folded, keys, 0, arena_alloc(&folded.memory, count * sizeof(Stack))};
    for (uint32_t i = 0; i <= shown; i++)
        folded.first_shown[i] = i;
    for (uint32_t i = 0; i < shown; i++)
        keys[i] = result->key_of_frame[unfolded->shown_frames[i]];
    for (uint32_t location = 0; location < unfolded->location_count; location++)
        folding.most_shown = MAX(folding.most_shown, shown_count(unfolded, location));
    /* Few parts, as each leaves some of a huge page unused. */
    work_in_parts(result->analysis, count, MAX(result->key_count, count / 4), fold_part, take_part, &folding);
    return folded;
}
