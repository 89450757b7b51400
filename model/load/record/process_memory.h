/* The memory of a process that runs, and the addresses of its symbols. Using it needs the right to trace the process,
 * but neither stops it nor shows. */
#pragma once

#include "base/range.h"

/* A descriptor whose offsets are addresses, or -1 with errno set. It reads nothing once the process has ended or run
 * another program. */
int process_memory_open(int32_t pid, bool may_write);

/* All of the bytes, or false. */
bool process_memory_read(int memory, uint64_t address, void *bytes, size_t size);

/* 0 if it cannot be read. */
uint64_t process_memory_word(int memory, uint64_t address);

/* Looks through the mapped 64-bit binaries whose file names have that part, until one exports all the names. */
bool process_find_symbols(int32_t pid, const char *part, const char *const *names, size_t count, Range *addresses);
