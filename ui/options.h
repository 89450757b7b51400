/* The command line. One table describes every option, for parsing and for --help. */
#pragma once

#include "model/load/load.h"
#include "model/query/query.h"

typedef enum {
    COMMAND_BROWSE,
    COMMAND_REPORT,
    COMMAND_SCRIPT,
    COMMAND_EXPORT,
    COMMAND_DIFF,
    COMMAND_DOCTOR,
    COMMAND_ARCHIVE
} Command;

typedef enum { CHAINS_GRAPH, CHAINS_FRACTAL, CHAINS_FLAT, CHAINS_FOLDED, CHAINS_NONE } ChainStyle;
typedef enum { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT } ChainValue;
typedef enum { ADDRESS_RUNTIME, ADDRESS_ELF, ADDRESS_OFFSET } AddressKind;
typedef enum { WEIGHT_PERIOD, WEIGHT_SAMPLES } WeightKind;

enum { EXIT_UNUSABLE = 1, EXIT_USAGE = 2 };

typedef struct {
    Command command;
    StringVec inputs;
    bool wants_help, wants_version, wants_demo, wants_stdio;
    Query query;
    LoadOptions load;

    bool as_tree, shows_counts;
    ChainStyle chain_style;
    ChainValue chain_value;
    double chain_threshold;
    uint32_t most_branches;

    bool srcline, json;
    AddressKind address;

    const char *format, *output;
    WeightKind weight;
    bool no_source;
} Options;

Options options_default(void);

/* The strings stay in argv. */
bool options_parse(Options *options, int argc, char **argv, Error *error);

/* Sets one long option, as the configuration file does. `value` is NULL for a switch, and must outlive the options. */
bool options_set_default(Options *options, const char *name, const char *value, Error *error);
void options_free(Options *options);

void options_help(Buffer *text);

/* Appends the options that ask for this query and these files, quoted for a shell. */
void options_spell(const Query *query, const LoadOptions *load, Buffer *text);
void add_shell_word(Buffer *text, const char *word);

/* The words that an option takes, for showing its value. */
extern const char *const order_names[], *const group_names[], *const dso_mode_names[], *const sort_names[];
