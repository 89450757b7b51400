#include "base/clone_suffix.h"

#include "base/memory.h"
#include <ctype.h>
#include <string.h>

size_t length_before_suffix(const char *name, size_t length, SuffixKinds kinds)
{
    static const struct {
        const char *word;
        SuffixKinds kind;
        bool needs_number;
    } suffixes[] = {
        {".__part", SUFFIX_BLOCK, true},      {".part", SUFFIX_CLONE, true},        {".cold", SUFFIX_CLONE, false},
        {".isra", SUFFIX_CLONE, true},        {".constprop", SUFFIX_CLONE, true},   {".lto_priv", SUFFIX_CLONE, true},
        {".llvm", SUFFIX_CLONE, true},        {".localalias", SUFFIX_CLONE, false}, {".__uniq", SUFFIX_CLONE, true},
        {".specialized", SUFFIX_CLONE, true}, {"._omp_fn", SUFFIX_VARIANT, true},   {".clone", SUFFIX_VARIANT, true},
        {".avx2", SUFFIX_VARIANT, true},
    };
    const char *end = name + length;
    for (const char *dot = name + 1; dot < end && (dot = memchr(dot, '.', (size_t)(end - dot))); dot++) {
        for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
            size_t size = strlen(suffixes[i].word), left = (size_t)(end - dot);
            if (!(suffixes[i].kind & kinds) || size > left || memcmp(dot, suffixes[i].word, size) != 0)
                continue;
            bool has_number = size + 1 < left && dot[size] == '.' && isdigit((unsigned char)dot[size + 1]);
            if (has_number || (!suffixes[i].needs_number && size == left))
                return (size_t)(dot - name);
        }
    }
    return length;
}
