/* Gradle and mvnd hand their work to a daemon. One that already runs is no descendant of the command. */
#pragma once

#include "base/error.h"
#include "ui/record/record_options.h"

/* Names those of this user that the command may use, each with the command that records it. */
void build_daemons_note(const RecordOptions *options, Warnings *notes);
