#include "symbols/resolved_location.h"

#include "base/limits.h"
#include "base/text.h"

void location_set_symbol(ResolvedLocation *location, DsoKind kind, const Symbol *symbol, Interner *strings)
{
    const char *name = symbol->name, *version = kind == DSO_JIT ? NULL : strchr(name, '@');
    size_t length = version && !text_equal(version, "@plt") ? (size_t)(version - name) : strlen(name);
    location->symbol = intern_bytes(strings, name, MIN(length, LIMIT_NAME_READ));
    location->symbol_origin = intern_string(strings, symbol->origin);
}
