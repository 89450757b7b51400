#include "model/query/totals/pools.h"

static const char digits[] = "0123456789";

bool pools_contain(const char *list, const char *comm)
{
    for (const char *at = comm;; at = comm, list++) {
        for (size_t number; *at && *list != ',' && (*list == *at || (*list == '*' && strspn(at, digits))); list++) {
            number = *list == '*' ? strspn(at, digits) : 0;
            at += MAX(number, 1);
        }
        if (!*at && (!*list || *list == ','))
            return true;
        list = strchr(list, ',');
        if (!list)
            return false;
    }
}

/* Makes the name stand for `comm` too. */
static void widen_name(Buffer *name, const char *comm)
{
    if (!name->count) {
        buffer_add(name, comm);
        return;
    }
    char *at = buffer_string(name), *out = at;
    while (*comm) {
        size_t theirs = strspn(comm, digits), ours = MAX(strspn(at, digits), 1);
        if (!theirs || (ours == theirs && memcmp(at, comm, ours) == 0)) {
            memmove(out, at, ours);
            out += ours;
        } else {
            *out++ = '*';
        }
        at += ours;
        comm += MAX(theirs, 1);
    }
    name->count = (size_t)(out - name->items);
}

uint32_t pools_add(Pools *pools, const char *comm, uint64_t place)
{
    AUTO_BUFFER key = {0};
    vec_append(&key, &place, sizeof place);
    for (const char *at = comm; *at; at += MAX(strspn(at, digits), 1))
        vec_push(&key, strspn(at, digits) ? '\1' : *at);
    const uint32_t pool = intern(&pools->keys, key.items, key.count);
    if (pool == pools->count)
        vec_push(pools, (Pool){.size = 0});
    pools->items[pool].size++;
    widen_name(&pools->items[pool].name, comm);
    return pool;
}

void pools_free(Pools *pools)
{
    vec_foreach (pool, pools)
        vec_free(&pool->name);
    vec_free(pools);
    interner_free(&pools->keys);
}
