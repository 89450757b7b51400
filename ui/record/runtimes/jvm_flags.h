/* The flags of a HotSpot JVM that runs, in its memory. It exports tables that tell debuggers where they are. */
#pragma once

#include "base/intern.h"

typedef struct {
    uint64_t address;
    bool is_default; /* nobody has given it */
    bool is_word;    /* otherwise we take it for a boolean */
} JvmFlag;

typedef struct {
    int memory;
    Interner names;
    VEC(JvmFlag) all; /* for each name */
} JvmFlags;

/* Looks up those of the flags that it has, which have commas between them. False if we may not change its memory, or it
 * is no 64-bit HotSpot. Whatever comes of it, jvm_flags_close must follow. */
bool jvm_flags_open(JvmFlags *flags, int32_t pid, const char *wanted);
void jvm_flags_close(JvmFlags *flags);

/* NULL if it has no such flag. */
const JvmFlag *jvm_flag_named(const JvmFlags *flags, const char *name);

/* 0 if `flag` is NULL. */
uint64_t jvm_flag_value(const JvmFlags *flags, const JvmFlag *flag);
bool jvm_flag_set(const JvmFlags *flags, const JvmFlag *flag, uint64_t value);
