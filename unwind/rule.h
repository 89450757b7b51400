/* How to get from a frame to its caller at one address: asked of libdw once, and kept in a form that is quick to run.
 */
#pragma once

#include "base/intern.h"
#include "symbols/dso_files.h"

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
    /* Nearly all rules only read a few words near the CFA. These then lie within `saved_size` bytes from the CFA plus
     * `saved_from`; for other rules the size is 0. */
    int16_t saved_from;
    uint16_t saved_size;
    uint64_t saved;   /* the slots of the recipes, if so */
    uint64_t ignored; /* slots whose recipe does not count */
    Recipe cfa, return_address;
    Recipe recipes[];
} Rule;

struct Arch;

/* The binary must have a file. Most addresses share a few rules, which `rules` keeps once. */
const Rule *rule_compile(const struct Arch *arch, DsoFiles *files, uint64_t address, Interner *rules);
const Recipe *rule_recipe(const Rule *rule, unsigned slot);
