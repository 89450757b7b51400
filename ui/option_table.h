/* Every command and option, as data. Parsing, --help and the completions read nothing else. */
#pragma once

#include "ui/options.h"

typedef struct {
    const char *name, *operands, *help;
} CommandInfo;

extern const CommandInfo command_table[COMMANDS];

typedef struct Option Option;
/* `value` is NULL for a switch. */
typedef bool OptionSetter(Options *options, const Option *option, const char *value, Error *error);

struct Option {
    const char *name; /* NULL in a heading */
    char letter;
    const char *argument; /* NULL for a switch */
    const char *help;
    unsigned commands; /* a bit for each Command that takes it */
    OptionSetter *set;
    size_t field; /* in Options */
    const char *const *choices;
    bool may_repeat;
};

typedef VEC(Option) OptionTable;

/* Section by section: its heading, the query's fields, and the other options. */
const OptionTable *option_table(void);
