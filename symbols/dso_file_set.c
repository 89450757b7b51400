#include "symbols/dso_file_set.h"

#include "base/limits.h"
#include "symbols/dso_kinds.h"

DsoFiles *dso_file_set_add(DsoFileSet *set, DsoDescription description)
{
    description.target = &set->target;
    description.path = intern_string(&set->strings, description.path);
    vec_push(&set->members, dso_files_new(&description));
    return vec_last(&set->members);
}

void dso_file_set_prune(DsoFileSet *set)
{
    size_t kept = 0;
    vec_foreach (dso, &set->members) {
        if ((*dso)->holders)
            set->members.items[kept++] = *dso;
        else
            dso_files_free(*dso);
    }
    set->members.count = kept;
}

/* The one with the second most, or NULL if there is room. */
static DsoFiles *next_to_drop(const DsoFileSet *set)
{
    struct {
        DsoFiles *dso;
        size_t size;
    } first = {0}, second = {0};
    uint64_t total = 0;
    vec_foreach (dso, &set->members) {
        size_t size = dso_kept_dwarf_size(*dso);
        total += size;
        if (size > first.size)
            second = first, first.dso = *dso, first.size = size;
        else if (size > second.size)
            second.dso = *dso, second.size = size;
    }
    return total - first.size > LIMIT_KEPT_DWARF ? second.dso : NULL;
}

bool dso_file_set_has_room(const DsoFileSet *set)
{
    return !next_to_drop(set);
}

void dso_file_set_make_room(const DsoFileSet *set)
{
    for (DsoFiles *dso; (dso = next_to_drop(set));)
        dso_drop_kept_dwarf(dso);
}

void dso_file_set_free(DsoFileSet *set)
{
    if (!set)
        return;
    vec_foreach (dso, &set->members)
        dso_files_free(*dso);
    vec_free(&set->members);
    interner_free(&set->strings);
    free(set);
}
