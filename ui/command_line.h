/* Reads options, and writes them again. */
#pragma once

#include "ui/options.h"

Options options_default(void);
/* The strings stay in argv. */
bool options_parse(Options *options, int argc, char **argv, Error *error);
/* Sets one long option, as the configuration file does. `value` is NULL for a switch, and must outlive the options. */
bool options_set_default(Options *options, const char *name, const char *value, Error *error);
void options_free(Options *options);

void options_help(Buffer *text);
/* Appends the options that load the same way, quoted for a shell. */
void load_options_spell(const LoadOptions *load, Buffer *text);
