/* Reads the stacks of a CPython out of its memory while it runs on. */
#pragma once

#include "base/error.h"
#include "base/range.h"
#include "base/vec.h"

typedef struct PythonProcess PythonProcess;

/* NULL if it is no CPython that we know, and then the error is empty; or if we may not read it. */
PythonProcess *python_process_open(int32_t pid, Error *error);
void python_process_close(PythonProcess *python);

/* The addresses of the function that interprets bytecode. */
Range python_process_interpreter(const PythonProcess *python);

typedef struct {
    const char *name; /* py::FUNCTION:FILE:LINE; it lasts until the process is closed */
    uint32_t line;    /* or 0 */
    bool is_entry;    /* C has called it, so its caller belongs to another call of the interpreter */
} PythonFrame;

typedef struct {
    int32_t tid;                 /* as we see it */
    bool is_as_before;           /* since the last time that the thread was visited; the rest is then empty */
    VEC(PythonFrame) frames;     /* leaf first */
    uint64_t frame, instruction; /* these three are of the leaf */
    Range bytecode;
} PythonStack;

/* Forgets the threads, so that no stack of the next visit is as before. */
void python_process_forget(PythonProcess *python);

/* Visits each thread that is in Python code and could be read. False if the process has ended or run another program.
 */
typedef void PythonVisitor(void *context, const PythonStack *stack);
bool python_process_visit(PythonProcess *python, PythonVisitor *visit, void *context);
