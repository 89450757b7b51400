/* Where a version of CPython keeps what its stacks are read from, on any 64-bit machine. Private to
 * model/load/record/. */
#pragma once

#include "base/memory.h"

/* Offsets in its structures. Where a version lacks a member, it has 0 here, unless that member may come first. */
typedef struct {
    uint32_t first_interpreter;              /* in the runtime */
    uint32_t next_interpreter, first_thread; /* in an interpreter */
    uint32_t thread_id, frame;               /* in a thread */
    bool has_c_frame;                        /* `frame` leads to a structure that has the frame at `in_c_frame` */
    uint32_t in_c_frame;
    uint32_t code, caller, stack_top, is_entry, owner; /* in a frame */
    uint32_t first_line, bytecode;                     /* in a code object */
    uint32_t ascii_text, other_text;                   /* in a string */
} PythonLayout;

/* Those that are the same in all versions. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_LENGTH = 16,
    PYTHON_BYTES_CONTENT = 32,
    PYTHON_STRING_STATE = 32,
    PYTHON_NEXT_THREAD = 8,
    PYTHON_FRAME_INSTRUCTION = 56,
    PYTHON_CODE_FILE = 112,
    PYTHON_CODE_NAME = 128,
    PYTHON_CODE_LINES = 136,
};

/* None of the structures has a member that we read beyond this. */
enum { PYTHON_FRAME_SIZE = 80, PYTHON_CODE_SIZE = 144, PYTHON_THREAD_SIZE = 168 };

/* From this owner on, a frame only marks where C has called the interpreter. */
enum { PYTHON_OWNED_BY_C = 3 };

/* `version` is Py_Version, and `runtime` the address of _PyRuntime. False for a version or a build that is unknown. */
bool python_layout_find(int memory, uint64_t version, uint64_t runtime, PythonLayout *layout);
