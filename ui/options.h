/* What the command line and the configuration file ask for. */
#pragma once

#include "model/load/load.h"
#include "model/query/fields.h"
#include "ui/record/record_options.h"

typedef enum {
    COMMAND_BROWSE,
    COMMAND_REPORT,
    COMMAND_ANNOTATE,
    COMMAND_SCRIPT,
    COMMAND_EXPORT,
    COMMAND_DIFF,
    COMMAND_SPANS,
    COMMAND_DOCTOR,
    COMMAND_ARCHIVE,
    COMMAND_RECORD,
    COMMAND_TOP,
    COMMANDS
} Command;

typedef enum { CHAINS_GRAPH, CHAINS_FRACTAL, CHAINS_FLAT, CHAINS_FOLDED, CHAINS_NONE } ChainStyle;
typedef enum { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT } ChainValue;
typedef enum { ADDRESS_RUNTIME, ADDRESS_ELF, ADDRESS_OFFSET } AddressKind;

typedef enum { SHELL_NONE, SHELL_BASH, SHELL_ZSH } Shell;

enum { EXIT_UNUSABLE = 1, EXIT_USAGE = 2, EXIT_REGRESSION = 3 };

typedef struct {
    Command command;
    StringVec inputs;
    size_t old_count; /* of the inputs that come first and are the old side; 0 unless two sides are compared */
    bool has_vs;
    bool wants_help, wants_version, wants_demo, wants_stdio;
    Shell completion;
    Query query;
    Query asked; /* for the browser: the same without the configuration's defaults */
    LoadOptions load;
    RecordOptions record;

    const char *view, *select; /* how the browser opens */
    bool full_names, percent_of_parent;
    double window; /* the seconds of a stream that are kept; negative unless given */

    bool as_tree, shows_counts;
    ChainStyle chain_style;
    ChainValue chain_value;
    double chain_threshold;
    uint32_t most_branches;

    bool has_gate;
    double fail_above;

    bool srcline, json, assembly;
    AddressKind address;

    const char *format, *output; /* the format is NULL unless it was given */
    bool no_source;
} Options;

static inline bool command_records(Command command)
{
    return command == COMMAND_RECORD || command == COMMAND_TOP;
}

static inline bool options_ask_about_us(const Options *options)
{
    return options->wants_help || options->wants_version || options->completion;
}
