/* One thing that code was mapped from, with the files found for it. Each part is loaded when it is first needed, and
 * a failure is remembered too. Any thread may call these functions. */
#pragma once

#include "base/error.h"
#include "symbols/dwarf_image.h"
#include "symbols/search.h"
#include "symbols/symbol_table.h"

#include <pthread.h>

typedef enum {
    BINARY_UNKNOWN, /* stands for addresses in no mapping */
    BINARY_FILE,
    BINARY_VDSO,
    BINARY_JIT, /* anonymous memory, named by perf-PID.map */
    BINARY_KERNEL,
    BINARY_MODULE,
    BINARY_BPF, /* code that the kernel generated and announced */
} BinaryKind;

typedef enum {
    BINARY_FOUND,
    BINARY_UNVERIFIED, /* a likely file is used, with nothing to prove it the same */
    BINARY_MISSING,
    BINARY_MISMATCHED, /* another build, or another architecture */
    BINARY_REFUSED,    /* there, but damaged, unreadable or not to be trusted */
} BinaryStatus;

/* What is known of the recorded machine. */
typedef struct {
    const SearchOptions *search;
    uint16_t elf_machines[2]; /* those that it can run; both 0 when unknown */
    bool big_endian;
    const char *kernel_release;
} Target;

typedef struct {
    uint64_t start, end;
} Range;

typedef VEC(Range) Ranges;

/* The index of a kernel symbol, after the hash of its module's name. */
typedef struct {
    uint64_t hash, symbol;
} ModuleSymbol;

typedef VEC(ModuleSymbol) ModuleSymbols;

typedef struct Binary {
    /* From the recording. */
    BinaryKind kind;
    const char *path;
    BuildId recorded_id;
    const Target *target;
    int32_t pid;        /* of generated code */
    bool is_32_bit;     /* of a vdso */
    const char *anchor; /* of the kernel: a symbol, and its address at the time */
    uint64_t anchor_address;
    struct Binary *kernel; /* of a module */

    /* Settled by binary_open, and for the kinds that need no ELF file by binary_load_symbols. */
    BinaryStatus status;
    char *problem; /* why the status is not BINARY_FOUND, or why the debug information is unusable */
    Paths tried;
    ElfFile *file;  /* NULL unless it is the right one */
    uint64_t slide; /* of the kernel: runtime address minus ELF address */

    /* The rest is private to this folder. */
    pthread_mutex_t lock;
    atomic_bool is_open;
    bool sought_debug_file, has_symbols, has_stubs, has_module_list, opened_eh_frame, opened_debug_frame,
        has_cfi_ranges;
    ElfFile *debug_file, *mini_debug_file;
    SymbolTable symbols, stubs, module_list;
    ModuleSymbols module_symbols;
    Dwarf_CFI *eh_frame;
    struct {
        DwarfImage *image;
        DwarfHandle handle;
    } debug_frames[2];
    Ranges cfi_ranges;
} Binary;

/* Copies the fields that come from the recording. */
Binary *binary_new(const Binary *description);
void binary_free(Binary *binary);

/* Looks for the ELF file, and returns it or NULL. */
const ElfFile *binary_open(Binary *binary);

/* The file with the binary's inline frames and lines, which may be the binary itself, or NULL. */
const ElfFile *binary_dwarf_file(Binary *binary);

/* Loads them ahead of the first binary_symbol. */
void binary_load_symbols(Binary *binary);

/* The function or PLT stub around an ELF address. For the kinds without an ELF file, a runtime address. */
const Symbol *binary_symbol(Binary *binary, uint64_t address);

/* For this folder. The lock must be held. */
void binary_seek_debug_file(Binary *binary);
void binary_set_problem(Binary *binary, BinaryStatus status, char *problem);
