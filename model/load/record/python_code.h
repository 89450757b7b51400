/* The names and lines of the code objects of a CPython that runs. */
#pragma once

#include "base/intern.h"
#include "base/range.h"
#include "model/load/record/python_layout.h"

typedef struct {
    const char *name; /* py::FUNCTION:FILE:LINE; NULL for code that the interpreter has made up for itself */
    Range bytecode;   /* its addresses */
    IndexVec lines;   /* for each unit of that; 0 where there is none */
} PythonCode;

typedef struct {
    int memory;
    PythonLayout layout;
    uint64_t code_type;
    Interner keys, names;
    VEC(PythonCode) all; /* for each key */
} PythonCodes;

/* NULL if there is no code object at the address. The result lasts until the next call, and its name until the end. */
const PythonCode *python_code_at(PythonCodes *codes, uint64_t address);

/* 0 if it has none. */
uint32_t python_code_line(const PythonCode *code, uint64_t instruction);

void python_codes_free(PythonCodes *codes);
