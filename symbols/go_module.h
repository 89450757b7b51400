/* Finds the tables that the Go runtime keeps for its own tracebacks (.gopclntab), from Go 1.16 on.
 *
 * They are reached as the runtime reaches them, through its "moduledata": an external linker may leave them no section
 * of their own, and only that record tells where the code and the inline trees start. */
#pragma once

#include "symbols/elf_file.h"

/* The first release that wrote each form of the tables. */
typedef enum { GO_1_16, GO_1_18, GO_1_20 } GoFormat;

/* Large programs have several runs of code, between which the linker may put stubs. */
typedef struct {
    uint64_t offset, address;
} GoText;

typedef struct {
    uint64_t place, value;
} GoPointer;

typedef struct GoModule {
    const ElfFile *file;
    GoFormat format;
    uint8_t instruction_unit;
    uint64_t function_count;
    Cursor names, unit_files, paths, values, functions;
    uint64_t functions_address;
    uint64_t function_data; /* the address that inline trees are counted from; 0 if unknown */
    VEC(GoText) texts;
    VEC(GoPointer) pointers; /* those that the dynamic loader fills in */
} GoModule;

bool elf_file_is_go(const ElfFile *file);

/* NULL if the file has no tables of a known form. */
GoModule *go_module_find(const ElfFile *file);
void go_module_free(GoModule *module);

/* The pointer that is stored at an ELF address, or 0. */
uint64_t go_module_pointer(const GoModule *module, uint64_t address);
