/* The maps that bpftrace prints for `@[kstack, ustack, comm] = count()` and its like. A stack is a key that takes a
 * line for each frame, leaf first. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "readers/stack_sums.h"

typedef struct {
    size_t start; /* in the text */
    uint32_t key;
    bool is_frame;
} MapWord;

/* Nothing marks a stack as the kernel's, and either may be empty, so the whole map is looked at first. Each of these is
 * the place of a stack among those of an entry, or NONE. */
typedef struct {
    uint32_t first, last; /* that hold stacks */
    uint32_t kernel;      /* whose stack starts at one of the kernel's entries */
} StackKeys;

typedef struct {
    StackSums *sums; /* NULL only fills in the keys */
    StackKeys *keys;
    bool is_in_entry;
    char *name; /* of the map, up to its bracket */
    Buffer text;
    VEC(MapWord) words; /* of the entry so far */
    uint32_t key;
    StringVec waiting_lines; /* entries without a stack, from before the map was known */
    StringVec frames;
} BpftraceReader;

/* Whether the line is the first of an entry that has a stack. */
bool bpftrace_starts_stack(const char *line);

/* Other maps, and what the program printed besides, are passed over. */
bool bpftrace_read_line(BpftraceReader *reader, char *line, Error *error);
void bpftrace_reader_free(BpftraceReader *reader);
