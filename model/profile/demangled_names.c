#include "model/profile/demangled_names.h"

static const char *exchange_name(void *job, const char *name)
{
    return demangling_exchange(job, name);
}

void demangle_names_from(ProfileBuilder *builder, uint32_t first_location, Demangling *memory)
{
    Demangling job = {.strings = builder_strings(builder), .memory = memory};
    builder_rename_from(builder, first_location, exchange_name, &job);
    demangling_run_and_warn(&job, builder_warnings(builder));
    builder_rename_from(builder, first_location, exchange_name, &job);
    demangling_free(&job);
}
