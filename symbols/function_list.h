/* All functions that a binary on this machine names, in itself or in its debug files, to be searched by name. */
#pragma once

#include "base/search_options.h"
#include "symbols/elf_file.h"

typedef struct {
    const char *name;
    uint64_t start, end;
    uint64_t entry;   /* what every call passes; on POWER those from its own binary skip the start */
    bool is_selector; /* an IFUNC, which only picks one of several functions when the binary is loaded */
} ListedFunction;

typedef struct {
    VEC(ListedFunction) functions; /* one may be there several times */
    bool has_exceptions;           /* of C++, or the panics of Rust */
    ElfFile *debug_files[2];
} FunctionList;

/* `path` is where the binary was installed. Nothing is downloaded. The names stay in the files. */
FunctionList function_list_read(const ElfFile *file, const char *path, const SearchOptions *search);
void function_list_free(FunctionList *list);
