/* Says so where much of a recording is in a runtime that has not named its code, and gives the command that works. */
#pragma once

#include "model/profile/builder.h"

void warn_of_unnamed_runtimes(Profile *draft);
