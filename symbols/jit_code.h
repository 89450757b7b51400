/* The functions of a jitdump as the contents of their process's DSO.
 *
 * A function that never shares its addresses has them within the DSO too. Any other gets a window of its own from
 * JIT_ADDRESS_LIMIT up, so wide that no relative call leads from it into another. The DSO's `file` holds their bytes.
 */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/jit_timeline.h"

typedef struct {
    uint64_t start;
    const JitFunction *function;
} JitEntry;

typedef struct JitCode {
    JitDump dump;
    const char *why_untimed; /* NULL if the placements have the recording's times */
    JitTimeline timeline;
    VEC(JitEntry) by_address;
} JitCode;

/* Takes the dump over. */
JitCode *jit_code_new(JitDump dump, const char *why_untimed, bool may_grow);

/* A file that takes the dump's bytes over. */
ElfFile *jit_code_make_image(JitCode *code, const char *path);

void jit_code_free(JitCode *code);

typedef enum {
    JIT_ABSENT,
    JIT_PRESENT,
    JIT_YET_TO_COME, /* within the DSO the address belongs to a function that was not there yet */
} JitPresence;

/* Runtime addresses that have one answer. */
typedef struct {
    JitPresence presence;
    uint64_t first, last;
    uint64_t bias; /* runtime address minus address within */
} JitRange;

/* What lay at a runtime address after the first `placed` placements. */
JitRange jit_code_range(const JitCode *code, uint64_t address, uint32_t placed);

/* The function around an address within the DSO, or NULL. */
const JitFunction *jit_code_function(const JitCode *code, uint64_t address);

/* False if the dump says nothing of the address. If it does, the symbol may still be NULL. */
bool jit_code_symbol(const JitCode *code, uint64_t address, const Symbol **symbol);

/* Whether the address has no name only for want of times. */
bool jit_code_is_ambiguous(const JitCode *code, uint64_t address);
