/* Runs the browser on the terminal until the user leaves. */
#pragma once

#include "ui/tui/config.h"

/* Returns the exit status, with the error set if it is not 0. */
int browser_run(const Profile *profile, const Binaries *binaries, const Options *options, const Config *config,
                Error *error);
