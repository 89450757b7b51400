#include "ui/tui/folds.h"

uint32_t folds_latest(const Folds *folds, uint64_t row, FoldKind kind)
{
    uint32_t mark = map_get(&folds->latest, row, kind);
    return mark == NONE ? 0 : mark;
}

void folds_mark(Folds *folds, uint64_t row, FoldKind kind, bool is_open)
{
    vec_push(&folds->marks, (FoldMark){row, folds_latest(folds, row, kind), (uint8_t)kind, is_open});
    map_set(&folds->latest, row, kind, vec_next_index(&folds->marks));
}

void folds_close_everything(Folds *folds)
{
    folds_mark(folds, 0, FOLD_EVERYTHING, false);
}

bool folds_mark_opens(const Folds *folds, uint32_t mark)
{
    return mark > folds_latest(folds, 0, FOLD_EVERYTHING) && folds->marks.items[mark - 1].is_open;
}

void folds_rewind(Folds *folds, size_t count)
{
    while (folds->marks.count > count) {
        FoldMark mark = folds->marks.items[--folds->marks.count];
        map_set(&folds->latest, mark.row, mark.kind, mark.replaces);
    }
}

void folds_free(Folds *folds)
{
    vec_free(&folds->marks);
    map_free(&folds->latest);
}
