/* Plays a recording's mappings, names and forks to a new machine. */
#pragma once

#include "model/load/code/jit_dumps.h"

/* The options must outlive the machine's files. The loads of jitdumps join the recording's changes. */
Machine *replay_changes(Recording *recording, const SearchOptions *search, Warnings *warnings);

/* The same in steps, for a stream: each batch is a recording whose changes follow those of the one before. */
Machine *replay_start(const Recording *recording, const SearchOptions *search);
void replay_more(Machine *machine, Recording *recording, const Identities *identities, const JitDumps *dumps);
