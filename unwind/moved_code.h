/* Databases and runtimes copy their code to huge pages at the same addresses. A recording then shows anonymous memory,
 * as it does when a JIT takes the place of an unloaded library, for unmapping is not recorded. Private to unwind/. */
#pragma once

#include "unwind/mappings.h"

/* Whether anonymous code that replaces a part of a library's is a copy of it. `program` may be NULL. */
bool library_was_moved(const MappedDso *library, const MappedDso *program, Range range);

/* Whether the file, loaded as this mapping of it says, has code at all those runtime addresses. */
bool file_would_have_code_at(const Mapping *mapping, Range range);
