/* Plays a recording's mappings, names and forks to a new machine. */
#pragma once

#include "perfdata/recording.h"
#include "unwind/machine.h"

/* The options must outlive the machine's files. The loads of jitdumps join the recording's changes. */
Machine *replay_changes(Recording *recording, const SearchOptions *search, Warnings *warnings);
