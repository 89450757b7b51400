/* How to get from a frame to its caller at one address: asked of libdw once, and kept in a form that is quick to run.
 */
#pragma once

#include "base/memory.h"

#include <elfutils/libdw.h>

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
} RegisterRule;

typedef enum {
    RULE_CFI,
    RULE_SIGNAL_CONTEXT, /* a trampoline that the architecture's table recognised */
    RULE_ENTRY,          /* the program's entry point, or the start of a goroutine: it has no caller */
    RULE_NO_CFI,
    RULE_GO, /* from the frame sizes that Go's runtime uses itself */
} RuleKind;

typedef enum {
    GO_ORDINARY,
    GO_INJECTED,   /* a signal handler made the interrupted function seem to call it */
    GO_HANDLER,    /* the kernel calls it, on the signal stack */
    GO_SWITCHES,   /* this and the next two may have moved to another stack */
    GO_CALLS_VDSO, /* it keeps its stack pointer in a register meanwhile */
    GO_PARKS,      /* the stack that it left may since have run on */
} GoRole;

typedef enum {
    EDGE_NONE,
    EDGE_AFTER_CLONE, /* both threads come here from the system call that makes one */
    EDGE_AFTER_EXIT,  /* the system call that ends a thread was the last instruction of its function */
} ThreadEdge;

typedef struct {
    uint8_t kind;
    bool is_signal_frame;
    bool follows_call; /* the next address could be a return address */
    uint8_t recipe_count;
    int32_t sp_from_cfa;
    int16_t signal_context;
    uint8_t go_role;
    uint8_t thread_edge;
    /* Nearly all rules only read a few words near the CFA. These then lie within `saved_size` bytes from the CFA plus
     * `saved_from`; for other rules the size is 0. */
    int16_t saved_from;
    uint16_t saved_size;
    uint64_t saved;   /* the slots of the recipes, if so */
    uint64_t ignored; /* slots whose recipe does not count */
    RegisterRule cfa, return_address;
    RegisterRule recipes[];
} Rule;

static inline const RegisterRule *rule_recipe(const Rule *rule, unsigned slot)
{
    for (const RegisterRule *recipe = rule->recipes; recipe < rule->recipes + rule->recipe_count; recipe++)
        if (recipe->slot == slot)
            return recipe;
    return NULL;
}
