#include "symbols/debug_flaw.h"

#include "base/memory.h"

#include <errno.h>

FlawWords debug_flaw_words(DebugFlaws flaws)
{
    static const char replace[] = "install or build its debug information again";
    static const struct {
        DebugFlaw flaw;
        FlawWords words;
    } table[] = {
        {FLAW_CANCELLED,
         {"loading was cancelled before all its inline frames and lines were read", "open the recording again"}},
        {FLAW_NO_MEMORY,
         {"there is not enough memory to read its debug information",
          "raise the limit on memory (ulimit -v), or run where there is more"}},
        {FLAW_NO_DESCRIPTORS,
         {"too many files are open to read its debug information", "raise the limit on open files (ulimit -n)"}},
        {FLAW_CHANGED,
         {"the file with its debug information has changed since it was opened", "open the recording again"}},
        {FLAW_OVER_LIMIT,
         {"its debug information is too big: unpacked, it would pass the limit",
          "build it with -g1, or with -gsplit-dwarf"}},
        {FLAW_FALSE_SIZE, {"its debug information is damaged: a section claims a size too big for its bytes", replace}},
        {FLAW_DAMAGED_FILE, {"its debug file is damaged or cut short", replace}},
        {FLAW_NO_SHARED_FILE,
         {"the dwz file that its debug information shares is missing",
          "install all its debug files, or give them with --debug-dir"}},
        {FLAW_NO_SPLIT_FILE,
         {"a .dwo file with its inline frames is missing or of another build",
          "put its .dwo files, or their package BINARY.dwp, beside it or in a --debug-dir"}},
        {FLAW_DAMAGED, {"its debug information is damaged, or of an unknown form", replace}},
        {FLAW_DAMAGED_LINES, {"a line table in its debug information is damaged, or of an unknown form", replace}},
        {FLAW_DAMAGED_GO_TABLE, {"its Go tables (.gopclntab) are damaged", "install or build it again"}},
        {FLAW_TOO_DEEP,
         {"its inline chains are deeper than the limit, so their outer calls are left out",
          "use --no-inline, which leaves no physical function out"}},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(table); i++)
        if (flaws & table[i].flaw)
            return table[i].words;
    return (FlawWords){0};
}

DebugFlaws debug_flaw_of_error(int number)
{
    switch (number) {
    case ENOMEM:
        return FLAW_NO_MEMORY;
    case EMFILE:
    case ENFILE:
        return FLAW_NO_DESCRIPTORS;
    case EFBIG:
        return FLAW_OVER_LIMIT;
    case ENOEXEC:
        return FLAW_DAMAGED_FILE;
    default:
        return 0;
    }
}
