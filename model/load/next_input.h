/* Has one input read by the reader of its format. */
#pragma once

#include "base/input_file.h"
#include "model/load/load.h"

/* Loads what starts at input->start, and moves that to the next recording or archive in the file, or to its end. The
 * profile takes `warnings` over. */
const Profile *load_next(Input *input, const char *path, Warnings *warnings, const LoadOptions *given,
                         Binaries *binaries, Error *error);
