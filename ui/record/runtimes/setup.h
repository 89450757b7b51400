/* What a command is started with, so that any Node or CPython below it names its code. */
#pragma once

#include "base/error.h"
#include "ui/record/record_options.h"

/* A zeroed one changes nothing. */
typedef struct {
    VEC(char *) variables; /* each NAME=VALUE */
    StringVec arguments;   /* that go before the command's own */
    bool sets_node, sets_python;
} RuntimeSetup;

RuntimeSetup runtime_setup_choose(const RecordOptions *options, Warnings *notes);
void runtime_setup_free(RuntimeSetup *setup);

/* Whether a command line has Python's -X perf or -X perf_jit. */
bool python_is_asked_for_perf(const char *words);

/* Whether a command line has one of the flags that fill V8's log. */
bool node_is_asked_for_log(const char *words);
