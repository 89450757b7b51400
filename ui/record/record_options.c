#include "ui/record/record_options.h"

#include "base/text.h"

bool is_pid_list(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    uint64_t pid;
    for (char *rest = copy, *word; (word = strsep(&rest, ","));)
        if (!parse_unsigned(word, INT32_MAX, &pid) || !pid || *word == '0')
            return false;
    return true;
}

void pid_list_parse(const char *text, IndexVec *pids)
{
    for (char *rest = (char *)text; rest && *rest; rest += *rest == ',')
        vec_push(pids, (uint32_t)strtoul(rest, &rest, 10));
}

bool is_recording_mode(const char *text)
{
    AUTO_FREE char *mode = xstrndup(text, strcspn(text, ","));
    return list_contains("dwarf,fp,lbr", mode);
}
