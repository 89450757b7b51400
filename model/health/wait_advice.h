/* What a recording lacks to tell why a program waits. */
#pragma once

#include "model/health/finding.h"

/* What to run for the derived events that the profile lacks. */
const char *advice_to_record_waits(const Profile *profile);

/* The profile must have been loaded with its derived events. */
void examine_waits(const Result *result, Findings *findings);
