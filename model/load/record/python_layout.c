#include "model/load/record/python_layout.h"

#include "model/load/record/process_memory.h"

#include <string.h>

enum { FIRST_MINOR = 11, FIRST_WITH_OFFSETS = 13 };

/* clang-format off */
static const PythonLayout layouts[] = {
    {.first_interpreter = 40, .first_thread = 16, .thread_id = 160, .frame = 56, .has_c_frame = true, .in_c_frame = 8,
     .code = 32, .caller = 48, .stack_top = 64, .is_entry = 68,
     .first_line = 72, .bytecode = 184, .ascii_text = 48, .other_text = 72},
    {.first_interpreter = 40, .first_thread = 72, .thread_id = 144, .frame = 56, .has_c_frame = true,
     .caller = 8, .stack_top = 64, .owner = 70,
     .first_line = 68, .bytecode = 192, .ascii_text = 40, .other_text = 56},
    {.thread_id = 160, .frame = 72,
     .caller = 8, .stack_top = 64, .owner = 70,
     .first_line = 68, .bytecode = 200, .ascii_text = 40, .other_text = 56},
    {.thread_id = 160, .frame = 72,
     .caller = 8, .owner = 74,
     .first_line = 68, .bytecode = 208, .ascii_text = 40, .other_text = 56},
};
/* clang-format on */

/* The runtime starts with a table for debuggers, which has the offsets that differ between builds. */
static bool read_offsets(int memory, uint64_t runtime, PythonLayout *layout)
{
    enum { IS_FREE_THREADED = 2, FIRST_INTERPRETER = 5, NEXT_INTERPRETER = 8, FIRST_THREAD = 9, WORDS };
    uint64_t table[WORDS];
    if (!process_memory_read(memory, runtime, table, sizeof table) || memcmp(table, "xdebugpy", sizeof *table) != 0)
        return false;
    layout->first_interpreter = (uint32_t)table[FIRST_INTERPRETER];
    layout->next_interpreter = (uint32_t)table[NEXT_INTERPRETER];
    layout->first_thread = (uint32_t)table[FIRST_THREAD];
    return !table[IS_FREE_THREADED];
}

bool python_layout_find(int memory, uint64_t version, uint64_t runtime, PythonLayout *layout)
{
    const uint64_t major = version >> 24, minor = version >> 16 & 0xff;
    if (major != 3 || minor < FIRST_MINOR || minor - FIRST_MINOR >= ARRAY_LENGTH(layouts))
        return false;
    *layout = layouts[minor - FIRST_MINOR];
    return minor < FIRST_WITH_OFFSETS || read_offsets(memory, runtime, layout);
}
