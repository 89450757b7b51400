/* Which DSOs and functions a pattern means. Text that is exactly the name of one is taken literally. */
#pragma once

#include "model/names/pattern.h"
#include "model/query/labels.h"

/* Sets a flag for each DSO that the pattern matches. A leading `!` is not part of the pattern. */
bool match_dsos(Labels *labels, const char *pattern, bool *matches, PatternError *error);
/* The same for a list of names. */
void match_dso_list(const Profile *profile, const char *list, bool *matches);
/* The same for each frame, whose function's labels are names too. The flags start clear, and are of no use after a
 * cancel. */
bool match_frames(Labels *labels, const char *pattern, bool *matches, PatternError *error);
/* The same for each stack that has such a frame. */
bool match_stacks(Labels *labels, const char *pattern, bool *matches, PatternError *error);

/* Words the error for an option, and returns false. */
bool fail_pattern(Error *error, const char *option, const char *pattern, const PatternError *problem);
