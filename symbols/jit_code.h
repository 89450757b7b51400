/* The functions of a jitdump as the contents of their process's DSO.
 *
 * A function that never shares its addresses has them within the DSO too. Any other gets a window of its own from
 * JIT_ADDRESS_LIMIT up, so wide that no relative call leads from it into another. The DSO's `file` holds their bytes.
 */
#pragma once

#include "symbols/dso_files.h"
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

    /* Made when first needed, under the DSO's lock. */
    Interner eh_frames;
    VEC(DsoFiles *) eh_frame_files;
    struct V8Positions *positions;
} JitCode;

/* The DSO takes the dump over. */
void jit_code_attach(DsoFiles *dso, const char *path, JitDump dump, const char *why_untimed);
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

/* Sets the DSO's problem if the address has no name only for want of times. */
void jit_code_warn_of_reuse(DsoFiles *dso, uint64_t address);
