#include "symbols/dso_file_set.h"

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
