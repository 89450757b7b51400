/* Tells which runtime a process runs, and which a command is likely to start. */
#pragma once

#include "base/buffer.h"
#include "ui/record/record_options.h"

#define SHELLS "sh,bash,dash,ksh,zsh"

typedef enum { RUNS_NONE, RUNS_HOTSPOT, RUNS_OPENJ9, RUNS_NODE, RUNS_PYTHON, RUNTIME_KINDS } RuntimeKind;

/* By the files that it has mapped. */
RuntimeKind runtime_of_process(int32_t pid);

/* Appends /proc/PID/NAME, with a space for each zero byte. */
bool process_read_words(int32_t pid, const char *name, Buffer *text);

/* Appends the command's words, and the text of the scripts that they name. */
void command_text(const RecordOptions *options, Buffer *text);

/* Whether one of the programs, which have commas between them, is a word of that text. */
bool text_names_program(const char *text, const char *programs);

/* A guess, by that text. */
bool command_may_run(const RecordOptions *options, RuntimeKind runtime);

/* Also if one of the processes of -p runs it. */
bool target_may_run(const RecordOptions *options, RuntimeKind runtime);
