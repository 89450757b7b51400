#include "model/query/paths/recursion.h"

#include "model/query/parts.h"

/* A frame that stays. */
typedef struct {
    uint32_t frame;
    Key key;
    Position position; /* in the unfolded path */
} KeptFrame;

/* The first `count` are those that stay of the frames so far. */
typedef struct {
    uint32_t count;
    uint32_t newest; /* the index of the last that brought a key for the first time */
} KeptPrefix;

/* What taking one frame has changed, to be put back when its subtree ends. */
typedef struct {
    uint32_t end;
    KeptPrefix before;
    KeptFrame overwritten;
    uint32_t index_of_key;
} Undo;

typedef struct {
    const Result *result;
    PathTable *folded;
    Stack *stacks; /* for each path */
} RecursionFolder;

typedef struct {
    RecursionFolder whole;
    VEC(KeptFrame) kept;
    KeptPrefix now;
    uint32_t *index_of_key; /* among the kept, or NONE if it was not met */
    VEC(Undo) undos;
    IndexVec previous; /* the frames of the last folded path */
    Arena nodes;
    uint32_t deepest;
} FoldedPart;

/* Going from the root inwards, it takes out each loop that brings no key for the first time. So every key stays, and
 * each frame still calls the next. */
static void take_frame(FoldedPart *part, const Subtree *subtree)
{
    const Result *result = part->whole.result;
    const Key key = result->key_of_frame[subtree->at.frame];
    const KeptPrefix before = part->now;
    uint32_t index = before.count, twin = result->query.fold_recursion ? part->index_of_key[key] : before.count - 1;
    if (twin == NONE)
        part->now.newest = index;
    else if (twin - before.newest < before.count - before.newest && part->kept.items[twin].key == key)
        index = twin;
    if (index == part->kept.count)
        vec_push(&part->kept, {0});
    vec_push(&part->undos, (Undo){subtree->end, before, part->kept.items[index], part->index_of_key[key]});
    part->kept.items[index] = (KeptFrame){subtree->at.frame, key, subtree->at.position};
    part->index_of_key[key] = index;
    part->now.count = index + 1;
}

static void leave_subtrees(FoldedPart *part, uint32_t path)
{
    for (; part->undos.count && vec_last(&part->undos).end <= path; part->undos.count--) {
        const Undo *undo = &vec_last(&part->undos);
        KeptFrame *last = &part->kept.items[part->now.count - 1];
        part->index_of_key[last->key] = undo->index_of_key;
        *last = undo->overwritten;
        part->now = undo->before;
    }
}

static void add_path(FoldedPart *part, uint32_t index)
{
    const PathTable *unfolded = &part->whole.result->unfolded;
    const Path *whole = &unfolded->items[index];
    const KeptFrame *kept = part->kept.items;
    const uint32_t depth = part->now.count;
    uint32_t shared = 0, inferred = 0;
    bool may_share = part->previous.count && unfolded->forks[index] && whole[-1].end == whole->end;
    while (may_share && shared < MIN(depth, part->previous.count) && part->previous.items[shared] == kept[shared].frame)
        shared++;
    while (inferred < depth && position_level(kept[inferred].position) < whole->stack->inferred)
        inferred++;
    part->previous.count = shared;
    vec_reserve(&part->previous, depth - shared);
    for (uint32_t i = shared; i < depth; i++)
        part->previous.items[part->previous.count++] = kept[i].frame;
    Stack *stack = &part->whole.stacks[index];
    *stack = (Stack){arena_copy(&part->nodes, part->previous.items + shared, (depth - shared) * sizeof(uint32_t)),
                     shared ? (uint32_t)(stack - stack_owner(stack - 1, shared - 1)) : 0,
                     shared,
                     depth,
                     inferred & MOST_INFERRED,
                     whole->end};
    Path *path = memcpy(&part->whole.folded->items[index], whole, sizeof *path);
    path->stack = stack;
    path->top = position_at(0, 0);
    path->leaf = position_at(depth - 1, 0);
    part->whole.folded->forks[index] = shared ? position_at(shared - 1, 0) + 1 : MIN(unfolded->forks[index], 1);
    part->deepest = MAX(part->deepest, depth);
}

static void fold_subtrees(void *context, Subtrees subtrees)
{
    FoldedPart *part = context;
    vec_foreach (subtree, &subtrees) {
        leave_subtrees(part, subtree->at.path);
        if (subtree->at.position != POSITION_ABOVE)
            take_frame(part, subtree);
        if (path_frame_is_leaf(&part->whole.result->unfolded, subtree->at))
            add_path(part, subtree->at.path);
    }
}

static void *fold_part(void *context, uint32_t first, uint32_t end)
{
    const RecursionFolder *whole = context;
    FoldedPart part = {*whole, .index_of_key = indices_new(whole->result->key_count)};
    walk_paths(&(PathWalk){&whole->result->unfolded, .cancel = whole->result->analysis->cancel}, first, end,
               fold_subtrees, &part);
    vec_free(&part.kept);
    free(part.index_of_key);
    vec_free(&part.undos);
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
    PathTable folded = {xreallocarray(NULL, count, sizeof(Path)),     count,
                        xreallocarray(NULL, count, sizeof(Position)), .location_count = frames,
                        .first_shown = indices_new(frames + 1),       .shown_frames = indices_new(frames + 1)};
    for (uint32_t frame = 0; frame <= frames; frame++)
        folded.first_shown[frame] = folded.shown_frames[frame] = frame;
    RecursionFolder folding = {result, &folded, arena_alloc(&folded.memory, count * sizeof(Stack))};
    work_in_parts(result->analysis, count, result->key_count, fold_part, take_part, &folding);
    return folded;
}
