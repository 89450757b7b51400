#include "model/load/perf/unwind_input.h"

Moment sample_moment(const Recording *recording, const RawSample *sample)
{
    bool by_time = recording->is_timed && (sample->attr->sample_type & SAMPLE_TIME);
    size_t low = 0, high = recording->changes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const Change *change = &recording->changes.items[middle];
        if (by_time && change->time != sample->time ? change->time < sample->time : change->position < sample->position)
            low = middle + 1;
        else
            high = middle;
    }
    return (Moment)low;
}

static uint64_t place_of(const Recording *recording, size_t change)
{
    return recording->is_timed ? recording->changes.items[change].time : recording->changes.items[change].position;
}

MomentBounds moment_bounds(const Recording *recording, Moment moment)
{
    return (MomentBounds){moment ? place_of(recording, moment - 1) : 0,
                          moment < recording->changes.count ? place_of(recording, moment) : UINT64_MAX};
}

typedef struct {
    ChainEntry *entries;
    size_t count;
} ChainEntries;

static void add(ChainEntries *chain, uint64_t address, bool is_kernel, bool is_exact)
{
    if (chain->count <= LIMIT_STACK_DEPTH)
        chain->entries[chain->count++] = (ChainEntry){address, is_kernel, is_exact};
}

/* The first entry of each context is where it was stopped. Returns the cookie of a deferred user part, or 0. */
static uint64_t add_words(ChainEntries *chain, const RawSample *sample, RawArray words, bool is_kernel)
{
    bool is_first = true;
    for (size_t i = 0; i < words.count; i++) {
        uint64_t word = sample_word(sample, words, i);
        if (word < CHAIN_MARKER) {
            add(chain, word, is_kernel, is_first);
            is_first = false;
        } else if (word == CHAIN_USER || word == CHAIN_KERNEL || word == CHAIN_HYPERVISOR) {
            is_kernel = word != CHAIN_USER;
            is_first = true;
        } else {
            return word == CHAIN_USER_DEFERRED && i + 1 < words.count ? sample_word(sample, words, i + 1) : 0;
        }
    }
    return 0;
}

/* Each branch goes from a call instruction to a function. The place in the innermost one is better known from the
 * sample itself. The chain of a precise sample in user mode is of a later moment, when the interrupt came. */
static void replace_user_part_by_branches(ChainEntries *chain, const RawSample *sample)
{
    enum { FROM, TO, WORDS = BRANCH_ENTRY_SIZE / 8 };
    size_t kernel_part = 0;
    while (kernel_part < chain->count && chain->entries[kernel_part].is_kernel)
        kernel_part++;
    uint64_t top = sample->mode == MISC_USER && sample->ip ? sample->ip
                   : kernel_part < chain->count            ? chain->entries[kernel_part].address
                                                           : sample_word(sample, sample->call_stack, TO);
    chain->count = sample->mode == MISC_USER ? 0 : kernel_part;
    add(chain, top, false, true);
    for (size_t i = 0; i < sample->call_stack.count; i++)
        add(chain, sample_word(sample, sample->call_stack, i * WORDS + FROM), false, true);
}

UnwindInput unwind_input_of(const Recording *recording, const RawSample *sample, Space space, Space kernel_space,
                            UnwindInputStorage *storage)
{
    bool is_kernel =
        sample->mode == MISC_KERNEL || sample->mode == MISC_HYPERVISOR || sample->mode == MISC_GUEST_KERNEL;
    bool is_guest = sample->mode == MISC_GUEST_KERNEL || sample->mode == MISC_GUEST_USER;
    ChainEntries chain = {storage->chain, 0};
    uint64_t cookie = is_guest ? 0 : add_words(&chain, sample, sample->chain, is_kernel);
    storage->has_deferred_part = cookie;
    RawArray user_part = cookie ? recording_deferred_chain(recording, sample->tid, cookie) : (RawArray){0};
    storage->missing_cookie = user_part.bytes ? 0 : cookie;
    if (user_part.bytes)
        add_words(&chain, sample, user_part, false);
    if (sample->call_stack.count && !is_guest)
        replace_user_part_by_branches(&chain, sample);
    for (size_t i = 0; i < sample->registers.count; i++)
        storage->registers[i] = sample_word(sample, sample->registers, i);
    return (UnwindInput){
        .is_guest = is_guest,
        .tid = sample->tid,
        .time = sample->time,
        .space = space,
        .kernel_space = kernel_space,
        .sampled = !sample->ip && chain.count ? chain.entries[0] : (ChainEntry){sample->ip, is_kernel, true},
        .chain = chain.entries,
        .chain_length = chain.count,
        .chain_is_from_branches = sample->call_stack.count,
        .has_dump = sample->attr->sample_type & SAMPLE_STACK_USER,
        .is_32_bit = sample->register_abi == REGS_ABI_32,
        .registers = sample->registers.count ? storage->registers : NULL,
        .register_mask = sample->attr->register_mask,
        .has_only_pc_and_sp = sample->attr->is_of_blocked_thread,
        .dump = sample->dump.bytes,
        .dump_size = sample->dump.count,
    };
}

void expect_dump(const Unwinder *unwinder, const RawSample *sample)
{
    const Arch *arch = unwinder->machine->arch;
    if (!arch || !sample->dump.count)
        return;
    size_t index = (size_t)__builtin_popcountll(sample->attr->register_mask & ((1ULL << arch->sp_bit) - 1));
    if (index < sample->registers.count)
        unwinder_expect_dump(unwinder, sample->dump.bytes, sample->dump.count,
                             sample_word(sample, sample->registers, index));
}
