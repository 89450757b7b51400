/* What code was mapped from, and whether its file was found. Archives store these numbers. */
#pragma once

#include <stdbool.h>

typedef enum {
    DSO_UNKNOWN, /* stands for addresses in no mapping */
    DSO_FILE,
    DSO_VDSO,
    DSO_JIT, /* anonymous memory, named by perf-PID.map */
    DSO_KERNEL,
    DSO_MODULE,
    DSO_BPF,          /* code that the kernel generated and announced */
    DSO_GUEST_KERNEL, /* these two stand for all code of KVM guests */
    DSO_GUEST_USER,
    DSO_UNKNOWN_KERNEL, /* kernel addresses in no mapping */
    DSO_KINDS,
} DsoKind;

typedef enum {
    DSO_FOUND,
    DSO_UNVERIFIED, /* a likely file is used, with nothing to prove it the same */
    DSO_MISSING,
    DSO_MISMATCHED, /* another build, or another architecture */
    DSO_REFUSED,    /* there, but damaged, unreadable or not to be trusted */
} DsoStatus;

#define UPROBES_PATH "[uprobes]"
#define KERNEL_PATH "[kernel.kallsyms]"

/* A DSO_JIT for the Python functions that `record` has seen, and its map in the folder beside the recording. Each
 * function has so many made-up addresses, and the offset among them is a line. */
#define PYTHON_DSO "[python]"
#define PYTHON_MAP "python.map"
enum { PYTHON_LINES = 1 << 24 };

static inline bool dso_kind_is_kernel(DsoKind kind)
{
    return kind >= DSO_KERNEL && kind != DSO_GUEST_USER;
}

static inline bool dso_kind_is_unmapped(DsoKind kind)
{
    return kind == DSO_UNKNOWN || kind == DSO_UNKNOWN_KERNEL;
}

static inline bool dso_kind_is_guest(DsoKind kind)
{
    return kind == DSO_GUEST_KERNEL || kind == DSO_GUEST_USER;
}
