/* The addresses that a profile has no names for, with the mappings that they lay in. */
#pragma once

#include "base/build_id.h"
#include "base/file_key.h"
#include "base/vec.h"

typedef struct {
    const char *path;
    uint64_t start, end, offset; /* all 0 if its addresses are those of the ELF file */
    BuildId build_id;
} CodeMapping;

typedef struct {
    uint64_t address; /* at run time; a caller's lies inside its call */
    uint32_t mapping;
    uint32_t location; /* is set when it is resolved */
} UnnamedAddress;

typedef struct {
    VEC(CodeMapping) mappings;
    VEC(UnnamedAddress) addresses;
    WallTime ended; /* when the profile did, or 0 */
} UnnamedCode;

static inline void unnamed_code_free(UnnamedCode *code)
{
    vec_free(&code->mappings);
    vec_free(&code->addresses);
}
