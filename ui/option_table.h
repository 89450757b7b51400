/* Every option, as data. */
#pragma once

#include "ui/options.h"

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
};

extern const Option option_table[];
extern const size_t option_count;
