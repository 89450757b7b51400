#include "unwind/expression.h"

#include "base/limits.h"

#include <dwarf.h>

enum { DEPTH = 64 };

typedef struct {
    uint64_t values[DEPTH];
    size_t count;
    ValueStatus status;
    uint64_t word_mask;
} Operands;

static void spoil(Operands *stack, ValueStatus status)
{
    if (stack->status == VALUE_KNOWN)
        stack->status = status;
}

static void push(Operands *stack, uint64_t value)
{
    if (stack->count < DEPTH)
        stack->values[stack->count++] = value & stack->word_mask;
    else
        spoil(stack, VALUE_LOST);
}

static uint64_t pick(Operands *stack, uint64_t depth)
{
    if (depth < stack->count)
        return stack->values[stack->count - 1 - depth];
    spoil(stack, VALUE_LOST);
    return 0;
}

static uint64_t pop(Operands *stack)
{
    uint64_t value = pick(stack, 0);
    stack->count -= stack->count > 0;
    return value;
}

static int64_t as_signed(const Operands *stack, uint64_t value)
{
    return stack->word_mask == UINT32_MAX ? (int32_t)value : (int64_t)value;
}

static uint64_t combine(Operands *stack, uint8_t atom, uint64_t a, uint64_t b)
{
    int64_t left = as_signed(stack, a), right = as_signed(stack, b);
    switch (atom) {
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return (uint64_t)(left >> MIN(b, 63));
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_lt:
        return left < right;
    case DW_OP_le:
        return left <= right;
    case DW_OP_gt:
        return left > right;
    case DW_OP_ge:
        return left >= right;
    default:
        break;
    }
    if (atom == DW_OP_mod && b)
        return a % b;
    if (atom == DW_OP_div && right)
        return right == -1 ? -a : (uint64_t)(left / right);
    spoil(stack, VALUE_LOST);
    return 0;
}

/* The column after the last register is the program counter on x86, whose PLT rule needs it. */
static void push_register(Operands *stack, const Arch *arch, const Registers *registers, uint64_t column,
                          uint64_t offset)
{
    uint64_t value = registers->pc;
    if (arch->link != NO_SLOT || column != arch->slot_count)
        spoil(stack, register_read(registers, column < arch->slot_count ? (unsigned)column : NO_SLOT, &value));
    push(stack, value + offset);
}

static void push_loaded(Operands *stack, const Dump *dump, uint64_t size)
{
    Dump narrowed = *dump;
    uint64_t value = 0;
    narrowed.word_size = size == 4 ? 4 : 8;
    uint64_t address = pop(stack);
    spoil(stack, size != narrowed.word_size              ? VALUE_LOST
                 : dump_read(&narrowed, address, &value) ? VALUE_KNOWN
                                                         : why_not_in_dump(dump, address));
    push(stack, value);
}

static void rearrange(Operands *stack, const Dwarf_Op *op)
{
    if (op->atom == DW_OP_dup || op->atom == DW_OP_over || op->atom == DW_OP_pick) {
        push(stack, pick(stack, op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over));
        return;
    }
    uint64_t top = pop(stack);
    if (op->atom == DW_OP_drop)
        return;
    uint64_t second = pop(stack), third = op->atom == DW_OP_rot ? pop(stack) : 0;
    push(stack, top);
    if (op->atom == DW_OP_rot)
        push(stack, third);
    push(stack, second);
}

static void compute(Operands *stack, const Dwarf_Op *op)
{
    uint64_t top = pop(stack);
    if (op->atom == DW_OP_plus_uconst)
        push(stack, top + op->number);
    else if (op->atom == DW_OP_not)
        push(stack, ~top);
    else if (op->atom == DW_OP_neg || op->atom == DW_OP_abs)
        push(stack, op->atom == DW_OP_neg || as_signed(stack, top) < 0 ? -top : top);
    else
        push(stack, combine(stack, op->atom, pop(stack), top));
}

/* A target past the last operation ends the expression. */
static size_t jump(const Dwarf_Op *ops, size_t count, const Dwarf_Op *op)
{
    enum { JUMP_LENGTH = 3 };
    uint64_t target = op->offset + JUMP_LENGTH + (uint64_t)(int16_t)op->number;
    size_t skipped = ops->atom == DW_OP_call_frame_cfa; /* libdw puts it in front, with no offset of its own */
    const struct {
        const Dwarf_Op *items;
        size_t count;
    } real = {ops + skipped, count - skipped};
    size_t after = vec_count_up_to(&real, offset, target);
    return after && real.items[after - 1].offset == target ? skipped + after - 1 : count;
}

ValueStatus expression_run(const Dwarf_Op *ops, size_t count, const Arch *arch, const Registers *registers,
                           const Dump *dump, uint64_t cfa, uint64_t *result)
{
    Operands stack = {.word_mask = arch->word_size == 8 ? UINT64_MAX : UINT32_MAX};
    for (size_t next = 0, steps = 0; next < count && stack.status == VALUE_KNOWN; steps++) {
        const Dwarf_Op *op = &ops[next++];
        uint8_t atom = op->atom;
        if (steps == LIMIT_EXPRESSION_STEPS)
            return VALUE_LOST;
        if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
            push(&stack, atom - (uint64_t)DW_OP_lit0);
        else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
            push(&stack, op->number);
        else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
            push_register(&stack, arch, registers, atom - (uint64_t)DW_OP_breg0, op->number);
        else if (atom == DW_OP_bregx)
            push_register(&stack, arch, registers, op->number, op->number2);
        else if (atom == DW_OP_call_frame_cfa)
            push(&stack, cfa);
        else if (atom == DW_OP_deref || atom == DW_OP_deref_size)
            push_loaded(&stack, dump, atom == DW_OP_deref ? arch->word_size : op->number);
        else if (atom >= DW_OP_dup && atom <= DW_OP_rot)
            rearrange(&stack, op);
        else if (atom == DW_OP_skip || atom == DW_OP_bra)
            next = atom == DW_OP_skip || pop(&stack) ? jump(ops, count, op) : next;
        else if (atom != DW_OP_nop)
            compute(&stack, op);
    }
    *result = pop(&stack);
    return stack.status;
}
