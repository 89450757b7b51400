/* How to get from a frame to its caller at one address: asked of libdw once, and kept in a form that is quick to run.
 */
#pragma once

#include "base/arena.h"
#include "symbols/binary.h"

typedef enum {
    RECIPE_UNDEFINED,
    RECIPE_SAVED,            /* in memory at the CFA plus `offset` */
    RECIPE_VALUE,            /* the CFA plus `offset` */
    RECIPE_REGISTER,         /* slot `operand` plus `offset` */
    RECIPE_SAVED_EXPRESSION, /* in memory where the expression says */
    RECIPE_VALUE_EXPRESSION,
} RecipeKind;

typedef struct {
    uint8_t kind;
    uint8_t slot;     /* that it restores */
    uint16_t operand; /* a slot, or the length of the expression */
    int32_t offset;
    const Dwarf_Op *expression;
} Recipe;

typedef enum {
    RULE_CFI,
    RULE_SIGNAL_CONTEXT, /* a trampoline that the architecture's table recognised */
    RULE_ENTRY,          /* the program's entry point, which has no caller */
    RULE_NO_CFI,
} RuleKind;

typedef struct {
    uint8_t kind;
    bool is_signal_frame;
    bool follows_call; /* the next address could be a return address */
    uint8_t recipe_count;
    int32_t sp_from_cfa;
    int32_t signal_context;
    uint64_t ignored; /* slots whose recipe does not count */
    Recipe cfa, return_address;
    Recipe recipes[];
} Rule;

struct Arch;

/* The binary must have a file. The rule goes into `arena`. */
const Rule *rule_compile(const struct Arch *arch, Binary *binary, uint64_t address, Arena *arena);
const Recipe *rule_recipe(const Rule *rule, unsigned slot);
