/* Runs the DWARF expressions that call frame information can hold. Private to unwind/. */
#pragma once

#include "base/stack_end.h"
#include "unwind/arch.h"

typedef enum { VALUE_KNOWN, VALUE_OUTSIDE_DUMP, VALUE_ON_OTHER_STACK, VALUE_LOST } ValueStatus;

/* Linux maps nothing below this. */
enum { LOWEST_ADDRESS = 4096 };

/* Callers lie above the stack pointer, but for a few saved words, and within the usual size of a stack. */
static inline ValueStatus why_not_in_dump(const Dump *dump, uint64_t address)
{
    enum { RED_ZONE = 512, LARGEST_STACK = 8 << 20 };
    bool is_far = dump->size && address >= LOWEST_ADDRESS && address - (dump->start - RED_ZONE) >= LARGEST_STACK;
    return is_far ? VALUE_ON_OTHER_STACK : VALUE_OUTSIDE_DUMP;
}

static inline StackEnd end_for_want_of_value(ValueStatus status)
{
    return status == VALUE_OUTSIDE_DUMP     ? END_DUMP_EXHAUSTED
           : status == VALUE_ON_OTHER_STACK ? END_STACK_SWITCH
                                            : END_BAD_FRAME;
}

static inline ValueStatus register_read(const Registers *registers, unsigned slot, uint64_t *value)
{
    if (!register_known(registers, slot))
        return slot < REGISTER_SLOTS && (registers->outside >> slot & 1) ? VALUE_OUTSIDE_DUMP : VALUE_LOST;
    *value = registers->values[slot];
    return VALUE_KNOWN;
}

ValueStatus expression_run(const Dwarf_Op *ops, size_t count, const Arch *arch, const Registers *registers,
                           const Dump *dump, uint64_t cfa, uint64_t *result);
