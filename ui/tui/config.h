/* Keys, colours and defaults: first those compiled in from share/config, then the user's. */
#pragma once

#include "ui/options.h"
#include "ui/tui/actions.h"
#include "ui/tui/canvas.h"
#include "ui/tui/keys.h"

enum { LOOK_BOLD = 1, LOOK_DIM = 2, LOOK_UNDERLINE = 4, LOOK_REVERSE = 8, DEFAULT_COLOUR = -1 };

typedef struct {
    short foreground, background;
    unsigned attributes;
} StyleColors;

typedef struct {
    Press press;
    Action action;
} Binding;

typedef struct {
    VEC(Binding) bindings;
    StyleColors looks[STYLE_COUNT];
    bool source_pane;
    Warnings mistakes; /* each with its file and line */
    Arena values;      /* of the options that were set */
} Config;

/* Fills a zeroed configuration with the defaults alone, or with the user's file too. */
void config_load_defaults(Config *config, Options *options);
void config_load(Config *config, Options *options);

/* A wrong line is noted and skipped. `name` is the file's, for the notes. */
void config_parse(Config *config, Options *options, const char *name, const char *text);
void config_free(Config *config);

Action config_action(const Config *config, Press press);

/* Appends the names of at most `most` keys for the action, parted by spaces. */
void config_add_keys(const Config *config, Action action, size_t most, Buffer *text);
