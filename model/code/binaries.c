#include "model/code/binaries.h"

#include "symbols/dso_file_set.h"

void binaries_absorb(Binaries *binaries, Binaries *other, const uint32_t *dsos)
{
    bool is_needed = false;
    for (size_t i = 0; i < other->of_dso.count; i++) {
        while (binaries->of_dso.count <= dsos[i])
            vec_push(&binaries->of_dso, NULL);
        if (!binaries->of_dso.items[dsos[i]] && other->of_dso.items[i]->file) {
            binaries->of_dso.items[dsos[i]] = other->of_dso.items[i];
            is_needed = true;
        }
    }
    if (is_needed) {
        vec_append(&binaries->sets, other->sets.items, other->sets.count);
        other->sets.count = 0;
    }
}

void binaries_free(Binaries *binaries)
{
    vec_foreach (set, &binaries->sets)
        dso_file_set_free(*set);
    vec_free(&binaries->sets);
    vec_free(&binaries->of_dso);
}
