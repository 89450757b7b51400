#include "model/query/totals/pools.h"

static const char digits[] = "0123456789";

void pool_key(const char *comm, Buffer *key)
{
    for (size_t number; *comm; comm += MAX(number, 1)) {
        number = strspn(comm, digits);
        vec_push(key, number ? '\1' : *comm);
    }
}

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

void pool_name_add(Buffer *name, const char *comm)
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
