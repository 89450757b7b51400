#include "unwind/sample_stack.h"
#include "unwind/chain.h"
#include "unwind/dump.h"
#include "unwind/guess.h"
#include "unwind/tail_calls.h"

/* Returns whether the program counter was among them. */
static bool load_registers(StackWalk *walk, const UnwindInput *input)
{
    const Arch *arch = walk->arch;
    const uint64_t *value = input->registers, word_mask = arch->word_size == 8 ? UINT64_MAX : UINT32_MAX;
    bool has_pc = input->has_only_pc_and_sp;
    if (input->has_only_pc_and_sp) {
        walk->registers.pc = value[0] & word_mask;
        register_set(&walk->registers, arch->sp, value[1] & word_mask);
    }
    uint64_t known = walk->registers.known;
    for (uint64_t left = input->has_only_pc_and_sp ? 0 : input->register_mask; left; left &= left - 1, value++) {
        int bit = __builtin_ctzll(left);
        uint8_t slot = bit < arch->bit_count ? arch->slot_of_bit[bit] : NO_SLOT;
        if (slot < REGISTER_SLOTS) {
            walk->registers.values[slot] = *value & word_mask;
            known |= 1ULL << slot;
        } else if (slot == PC_SLOT) {
            walk->registers.pc = *value & word_mask;
            has_pc = true;
        }
    }
    walk->registers.known = known;
    walk->registers.stale = input->sampled.is_kernel ? 0 : arch->lazy_slots;
    walk->dump =
        (Dump){input->dump, walk->registers.values[arch->sp], input->dump_size, arch->word_size, arch->big_endian};
    return has_pc;
}

static bool is_in_function_of(const StackFrame *frame, const RawLocation *location)
{
    Range range;
    return frame->location->dso == location->dso && location_function(location, &range) &&
           frame->location->address >= range.start && frame->location->address < range.end;
}

/* A precise event names an instruction a little before the one that the registers were taken at. In between, its
 * function may have called another or returned. Returns how many of the frames the sampled one stands for, or 0. */
static size_t frames_of_skid(const StackWalk *walk, const StackFrame *frames, size_t depth, const RawLocation *sampled)
{
    for (size_t i = 0; i < MIN(depth, 2); i++)
        if (is_in_function_of(&frames[i], sampled))
            return i + 1;
    /* After a tail call, or above a leaf without a frame pointer, only its caller tells of it. */
    return depth > 1 && walk->arch && frames[1].location->dso == sampled->dso && sampled->dso->files->file &&
           judge_caller(walk, frames[1].address + 1, sampled) == CALLER_PROVEN;
}

/* The frames from `first` on are of the later moment. */
static void put_sampled_address_first(const StackWalk *walk, uint64_t address, size_t first)
{
    Unwinder *unwinder = walk->unwinder;
    StackFrame sampled = {cached_location(unwinder->cache, walk->space, false, address), address, 0};
    size_t replaced = first + frames_of_skid(walk, unwinder->frames + first, unwinder->depth - first, sampled.location);
    size_t kept = MIN(unwinder->depth - replaced, LIMIT_STACK_DEPTH - 1);
    memmove(unwinder->frames + 1, unwinder->frames + replaced, kept * sizeof sampled);
    unwinder->frames[0] = sampled;
    unwinder->depth = kept + 1;
}

static void push_guest_frame(Unwinder *unwinder, ChainEntry sampled)
{
    Space space = machine_guest_space(unwinder->machine, sampled.is_kernel);
    unwinder_push(unwinder, cached_location(unwinder->cache, space, sampled.is_kernel, sampled.address),
                  sampled.address, 0);
}

void unwinder_run(Unwinder *unwinder, const UnwindInput *input)
{
    unwinder->depth = 0;
    unwinder->inferred_from = SIZE_MAX;
    unwinder->end = END_RECORDED;
    unwinder->watched.known = 0;
    if (input->is_guest) {
        push_guest_frame(unwinder, input->sampled);
        return;
    }
    const Arch *arch = unwinder->machine->arch;
    StackWalk walk;
    walk.unwinder = unwinder;
    walk.arch = arch && input->is_32_bit ? arch->narrow : arch;
    walk.input = input;
    walk.space = input->space;
    walk.registers.known = walk.registers.outside = 0;
    walk.registers.values[walk.arch ? walk.arch->sp : 0] = 0;
    walk.is_exact = true;
    walk.is_in_kernel = input->sampled.is_kernel;
    walk.has_left_signal_stack = false;
    bool has_pc = walk.arch && input->registers && load_registers(&walk, input);
    bool has_user_chain = input->chain_length && !input->chain[input->chain_length - 1].is_kernel;
    bool unwinds = has_pc && input->has_dump && register_known(&walk.registers, walk.arch->sp) &&
                   (input->dump_size || !has_user_chain);

    walk_chain(&walk, input, unwinds);
    bool is_sampled_in_user = !input->sampled.is_kernel && input->sampled.address;
    if (!unwinds) {
        /* The interrupt came only after the task had entered the kernel. The sampled address is already first. */
        if (is_sampled_in_user && has_user_chain && input->chain->is_kernel)
            put_sampled_address_first(&walk, input->sampled.address, 1);
    } else {
        uint64_t pc = walk.registers.pc;
        unwinder->end = walk_dump(&walk);
        if (unwinder->end == END_STACK_SWITCH && has_user_chain)
            continue_by_chain(&walk, input);
        if (is_sampled_in_user && input->sampled.address != pc)
            put_sampled_address_first(&walk, input->sampled.address, 0);
    }
    if (walk.arch && !input->chain_is_from_branches)
        add_tail_calls(&walk);
}

void unwinder_expect(Unwinder *unwinder, Space space, uint64_t address)
{
    const MappedRange *range = cached_range(unwinder->cache, space, false, address);
    __builtin_prefetch(raw_locations_guess(&unwinder->machine->locations, range->dso, address - range->bias));
}

void unwinder_expect_dump(const Unwinder *unwinder, const uint8_t *dump, size_t size, uint64_t sp)
{
    enum { TOP_OF_DUMP = 512, SAVED_REGISTERS = 40 };
    prefetch(dump, 0, MIN(size, TOP_OF_DUMP));
    for (size_t i = 0; i < unwinder->return_slot_count; i++) {
        uint64_t offset = unwinder->return_slots[i] - sp;
        offset = offset < size ? offset : 0;
        __builtin_prefetch(dump + offset);
        __builtin_prefetch(dump + offset - SAVED_REGISTERS);
    }
}
