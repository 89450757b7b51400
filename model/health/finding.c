#include "model/health/finding.h"

#include <stdio.h>

Finding *findings_add(Findings *findings, uint64_t weight, const char *title, const char *evidence, const char *fix)
{
    vec_push(findings, (Finding){xstrdup(title), xstrdup(evidence), xstrdup(fix), weight, true, false, NULL});
    return &vec_last(findings);
}

void findings_free(Findings *findings)
{
    vec_foreach (finding, findings) {
        free(finding->title);
        free(finding->evidence);
        free(finding->fix);
    }
    vec_free(findings);
}

ShareText share_text(uint64_t part, uint64_t whole)
{
    ShareText share = {"<0.1%"};
    if (!part || percent_of(part, whole) >= 0.05)
        snprintf(share.text, sizeof share.text, "%.1f%%", percent_of(part, whole));
    return share;
}
