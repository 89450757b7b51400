/* All that differs between architectures: one constant table each, chosen by the recording and never by the host. */
#pragma once

#include "symbols/dso_files.h"
#include "unwind/rule.h"

/* Registers go by their DWARF numbers. A link register with a higher number gets the last slot. */
enum { REGISTER_SLOTS = 33, LINK_SLOT = 32, NO_SLOT = 0xff, PC_SLOT = 0xfe };

typedef struct {
    uint64_t pc;
    uint64_t values[REGISTER_SLOTS];
    uint64_t known;   /* a bit for each slot */
    uint64_t outside; /* of the unknown ones, those that were saved beyond the dump */
    uint64_t stale;   /* of the known ones, those that the kernel may not have brought up to date */
} Registers;

/* The copy of a task's stack. */
typedef struct {
    const uint8_t *bytes;
    uint64_t start;
    size_t size;
    uint8_t word_size;
    bool big_endian;
} Dump;

static inline bool dump_read(const Dump *dump, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - dump->start;
    if (offset >= dump->size || dump->size - offset < dump->word_size)
        return false;
    *word = dump->word_size == 8 ? load_u64(dump->bytes + offset, dump->big_endian)
                                 : load_u32(dump->bytes + offset, dump->big_endian);
    return true;
}

static inline bool register_known(const Registers *registers, unsigned slot)
{
    return slot < REGISTER_SLOTS && (registers->known >> slot & 1);
}

static inline void register_set(Registers *registers, unsigned slot, uint64_t value)
{
    registers->values[slot] = value;
    registers->known |= 1ULL << slot;
}

typedef enum { CALL_NONE, CALL_INDIRECT, CALL_DIRECT } CallKind;

typedef struct {
    CallKind kind;
    uint64_t target; /* an ELF address, if direct */
} Call;

/* A call or a jump, perhaps a conditional one, that names its target. */
typedef struct {
    uint8_t length; /* 0 if the instruction is none */
    bool is_call;
    bool is_through_slot; /* the target is where its address is kept, as with -fno-plt */
    uint64_t target;
} Branch;

/* Other instructions that are known by the address they end at. A jump is unconditional, and may be a return. */
typedef enum { INSTRUCTION_OTHER, INSTRUCTION_JUMP, INSTRUCTION_SYSTEM_CALL } InstructionKind;

/* What one instruction does to its function's frame. */
typedef struct {
    uint8_t length; /* 0 if the instruction is not understood */
    bool calls, returns;
    bool saves_return_address;
    bool sets_frame_pointer;
    bool restores_all; /* the stack pointer and the return address are as they were on entry */
    bool loses_stack;  /* the stack pointer changes by an unknown amount */
    int64_t saved_at;  /* from the stack pointer before the instruction */
    int64_t stack_change;
} FrameEffect;

/* A frame as a frame pointer or back chain gives it. */
typedef struct {
    uint64_t return_slot; /* where its return address is */
    uint64_t caller_sp;   /* 0 if that cannot be told */
    uint64_t caller_fp;
} Link;

/* Where HotSpot's frames differ from the ABI's. Offsets are from the caller's stack pointer, which a frame starts with.
 */
typedef struct {
    uint8_t return_slot;
    uint8_t entry_first_slot,
        entry_saves_at; /* the stub that C++ enters Java by saves these, up to the link register */
} HotSpotLayout;

typedef struct Arch {
    const char *name;
    const char *uname_names; /* comma-separated */
    uint64_t usual_mask;     /* of sampled registers: it identifies a recording that lost its header */
    uint16_t elf_machine;
    uint8_t word_size;
    bool big_endian;
    const struct Arch *narrow; /* for 32-bit tasks, or NULL */

    const uint8_t *slot_of_bit; /* from perf's register numbers */
    uint8_t bit_count, slot_count;
    uint8_t sp, fp;
    uint8_t sp_bit;            /* perf's number of it */
    uint8_t link;              /* the slot that holds the return address on entry, or NO_SLOT if the stack does */
    uint8_t link_column;       /* the DWARF number of LINK_SLOT, if it is used */
    uint8_t entry_cfa;         /* the CFA, from the stack pointer on entry */
    uint8_t cfa_bias;          /* the CFA, from the caller's stack pointer */
    uint64_t preserved;        /* callee-saved slots; libdw's own defaults are wrong in places */
    uint64_t lazy_slots;       /* sampled in user mode, these can be stale */
    uint64_t code_mask;        /* the bits of a user return address that are address */
    uint8_t result;            /* the slot of a system call's result */
    uint8_t go_kept_sp;        /* where Go keeps its stack pointer while it calls the vdso */
    uint8_t go_injected_frame; /* the bytes that an injected call pushes to keep the link register */
    uint8_t v8_fp;             /* V8's frame pointer where the ABI has none, else 0 */
    bool saves_below_sp;
    bool chains_hold_link; /* the kernel's chains have both the link register and the slot it is saved to */

    /* The kernel's assembly that takes interrupts and faults, under the names of Linux 4.18 and later. A chain goes on
     * from it with the interrupted address. For `is_named`; NULL if chains mark the place themselves. */
    const char *interrupt_entries;

    /* The call instruction that ends at an ELF address. */
    Call (*call_before)(const ElfFile *file, uint64_t address);
    InstructionKind (*instruction_before)(const ElfFile *file, uint64_t address);
    FrameEffect (*decode)(Cursor code);
    Branch (*decode_branch)(Cursor code, uint64_t address);
    bool (*follow_link)(const Dump *dump, const Registers *registers, Link *link);

    /* The rest may be NULL. */
    const HotSpotLayout *hotspot;

    /* For trampolines that have no usable CFI: where the interrupted registers are, or 0 if this is no trampoline. */
    int32_t (*find_signal_context)(const ElfFile *file, uint64_t address);
    bool (*read_signal_context)(const Dump *dump, int32_t place, Registers *registers);
    /* Just after clone, where its result may not be set yet. */
    bool (*is_on_new_stack)(const Dump *dump, const Registers *registers);
    void (*correct_rule)(Rule *rule);

    /* Tries the `attempt`th way to the CFA of a frame whose base register is lost. False when there are no more. */
    bool (*propose_cfa)(const Dump *dump, const Registers *registers, const Rule *rule, uint64_t *attempt,
                        uint64_t *cfa);
    bool proposals_need_proof;
} Arch;

/* These return NULL for an architecture that we cannot unwind. */
const Arch *arch_by_uname(const char *name);
const Arch *arch_by_register_mask(uint64_t mask, bool big_endian);
const Arch *arch_by_elf_machine(uint16_t machine);

/* Whether the function at an ELF address is in a comma-separated list, where a final * stands for any ending. */
bool is_named(DsoFiles *files, uint64_t address, const char *names);

/* The branch that starts at an ELF address. */
Branch branch_at(const Arch *arch, const ElfFile *file, uint64_t address);

/* Whether a system call ends at the ELF address, or at most `reach` bytes before it. */
bool follows_system_call(const Arch *arch, const ElfFile *file, uint64_t address, uint64_t reach);

/* The 32-bit instruction at an ELF address, or 0. */
uint32_t arch_word_at(const ElfFile *file, uint64_t address);

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = 1ULL << (bits - 1);
    return (int64_t)(((value & (2 * sign - 1)) ^ sign) - sign);
}

#define SLOTS(first, last) ((2ULL << (last)) - (1ULL << (first)))
#define SLOTS_IN_ORDER_TO_31                                                                                           \
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

extern const Arch arch_x86_64, arch_i386, arch_s390x, arch_aarch64, arch_ppc64le;
