#include "model/names/pattern.h"

#include "base/limits.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct Pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    bool gave_up;
};

Pattern *pattern_compile(const char *text, bool ignore_case, PatternError *error)
{
    uint32_t options = ignore_case ? PCRE2_CASELESS : 0;
#ifdef PCRE2_MATCH_INVALID_UTF
    options |= PCRE2_MATCH_INVALID_UTF | PCRE2_UTF;
#endif
    int problem;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, options, &problem, &error->offset, NULL);
    if (!code) {
        pcre2_get_error_message(problem, (PCRE2_UCHAR *)error->message.text, sizeof error->message.text);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    Pattern pattern = {code, pcre2_match_data_create(1, NULL), pcre2_match_context_create(NULL), false};
    if (!pattern.match || !pattern.limits)
        out_of_memory();
    pcre2_set_match_limit(pattern.limits, LIMIT_PATTERN_STEPS);
    return xmemdup(&pattern, sizeof pattern);
}

void pattern_free(Pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_code_free(pattern->code);
    pcre2_match_data_free(pattern->match);
    pcre2_match_context_free(pattern->limits);
    free(pattern);
}

bool pattern_matches(Pattern *pattern, const char *name)
{
    if (!name || pattern->gave_up)
        return false;
    int status =
        pcre2_match(pattern->code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, pattern->match, pattern->limits);
    pattern->gave_up = status < 0 && status != PCRE2_ERROR_NOMATCH;
    return status >= 0;
}

bool pattern_gave_up(const Pattern *pattern)
{
    return pattern && pattern->gave_up;
}
