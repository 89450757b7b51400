/* Puts Python's frames in the place of the interpreter's in a stack that has just been unwound. `record` has read them
 * at other moments than perf. But the interpreter holds its instruction pointer in a register, and that tells which of
 * those stacks is the one. */
#pragma once

#include "model/load/record/python_samples.h"
#include "unwind/input.h"
#include "unwind/unwinder.h"

typedef struct {
    const PythonSamples *samples;
    MappedDso *dso;
    const PythonThread *thread; /* that the sample is of */
} PythonJoin;

/* Before unwinding: the code whose registers are needed. */
Range python_interpreter_at(const PythonThread *thread, uint64_t time);

void add_python_frames(const PythonJoin *join, const UnwindInput *input, Unwinder *unwinder);
