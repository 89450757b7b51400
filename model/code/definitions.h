/* Whether a source text defines a build's functions where the build says that they start. That is evidence of its
 * being the text that was compiled, which neither a path nor a time can give. */
#pragma once

#include "model/code/source_text.h"
#include "model/profile/profile.h"

/* For each of a profile's sources, one frame of each function that has a line in it. */
typedef struct {
    IndexVec *of_source;
    size_t count;
} SourceFunctions;

SourceFunctions source_functions_new(const Profile *profile);
void source_functions_free(SourceFunctions *functions);

/* It is unknown for a function that has no start line, or no name that the text would spell. */
typedef enum { DEFINITION_UNKNOWN, DEFINITION_FOUND, DEFINITION_MISSED } Definition;

Definition find_definition(const Profile *profile, uint32_t frame, const SourceText *text);
