/* Which files may be passed on as sources. The path comes from a binary, text or archive that anyone may have made,
 * so it proves nothing: the file that it really leads to is judged. */
#pragma once

#include "base/search_options.h"
#include "model/code/definitions.h"

typedef enum {
    SHARING_REFUSED,
    SHARING_WITH_NEIGHBOUR, /* allowed if a file in its folder is tied to the build */
    SHARING_ALLOWED,
    SHARING_TIED, /* its text shows that it was compiled */
} SourceSharing;

/* Set the first two fields and zero the rest. */
typedef struct {
    const Profile *profile;
    const SearchOptions *search;
    SourceFunctions functions;
    Map guesses; /* by inode, the files that some source has failed to describe */
} PrivateFiles;

/* `real_path` has no links, and `bytes` were read from it. `source` is NONE for a file that only machine code names. */
SourceSharing judge_sharing(PrivateFiles *judge, uint32_t source, const char *real_path, Buffer *bytes);
void private_files_free(PrivateFiles *judge);
