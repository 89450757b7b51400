/* Runs the DWARF expressions that call frame information can hold. Private to unwind/. */
#pragma once

#include "unwind/arch.h"

typedef enum { VALUE_KNOWN, VALUE_OUTSIDE_DUMP, VALUE_LOST } ValueStatus;

static inline ValueStatus register_read(const Registers *registers, unsigned slot, uint64_t *value)
{
    if (!register_known(registers, slot))
        return slot < REGISTER_SLOTS && (registers->outside >> slot & 1) ? VALUE_OUTSIDE_DUMP : VALUE_LOST;
    *value = registers->values[slot];
    return VALUE_KNOWN;
}

ValueStatus expression_run(const Dwarf_Op *ops, size_t count, const Arch *arch, const Registers *registers,
                           const Dump *dump, uint64_t cfa, uint64_t *result);
