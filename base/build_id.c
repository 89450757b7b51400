#include "base/build_id.h"

#include <string.h>

BuildId build_id_from(const void *bytes, size_t size)
{
    BuildId none = {0}, id = {.size = (uint8_t)MIN(size, LONGEST_BUILD_ID)};
    if (!bytes)
        return none;
    memcpy(id.bytes, bytes, id.size);
    return build_id_equal(&id, &none) ? none : id;
}

BuildId build_id_as_recorded(const BuildId *id)
{
    return build_id_from(id->bytes, MIN(id->size, BUILD_ID_BYTES));
}

bool build_id_equal(const BuildId *a, const BuildId *b)
{
    return memcmp(a->bytes, b->bytes, MIN(a->size, b->size) > BUILD_ID_BYTES ? LONGEST_BUILD_ID : BUILD_ID_BYTES) == 0;
}

BuildIdText build_id_text(const BuildId *id)
{
    BuildIdText hex = {""};
    for (size_t i = 0; i < 2 * (size_t)id->size; i++)
        hex.text[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return hex;
}
