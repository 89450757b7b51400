/* What a command is started with, so that a Node in it names its code. Other runtimes need nothing at their start. */
#pragma once

#include "base/error.h"
#include "ui/record/record_options.h"

/* A zeroed one changes nothing. */
typedef struct {
    char *variable;            /* NODE_OPTIONS=VALUE, or NULL */
    VEC(char *) arguments;     /* that go before the command's own */
    char *folder, *script;     /* a temporary one, and in it what each Node loads; NULL if nothing is set up */
    const char *users_options; /* NODE_OPTIONS as we got it, or NULL */
    bool expects_jvm;
} RuntimeSetup;

RuntimeSetup runtime_setup_choose(const RecordOptions *options, Warnings *notes);

/* For when the command has ended, or will not start. */
void runtime_setup_remove_files(const RuntimeSetup *setup);
void runtime_setup_free(RuntimeSetup *setup);

/* Whether a command line has one of the flags that fill V8's log. */
bool node_is_asked_for_log(const char *words);
