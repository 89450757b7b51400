#include "ui/record/descendants.h"

#include "base/processes.h"
#include "base/text.h"
#include "ui/record/causes.h"
#include "ui/record/record_options.h"

#include <inttypes.h>
#include <unistd.h>

static size_t drop(Descendants *descendants, bool (*is_unwanted)(int32_t pid))
{
    size_t kept = 0, before = descendants->pids.count;
    vec_foreach (pid, &descendants->pids)
        if (!is_unwanted((int32_t)*pid))
            descendants->pids.items[kept++] = *pid;
    descendants->pids.count = kept;
    return before - kept;
}

static bool is_us(int32_t pid)
{
    return pid == getpid();
}

static size_t drop_what_is_not_taken(Descendants *descendants)
{
    size_t count = descendants->takes == TAKES_OWN ? drop(descendants, process_is_anothers) : 0;
    if (descendants->takes == TAKES_NONE) {
        count = descendants->pids.count;
        descendants->pids.count = 0;
    }
    descendants->left_out += count;
    return count;
}

void descendants_find(Descendants *descendants, const char *roots)
{
    IndexVec *pids = &descendants->pids;
    pids->count = descendants->left_out = 0;
    if (!roots)
        return;
    pid_list_parse(roots, pids);
    size_t root_count = pids->count;
    process_add_descendants(pids);
    vec_drop_front(pids, root_count);
    drop(descendants, is_us);
    drop_what_is_not_taken(descendants);
}

bool descendants_drop_ended(Descendants *descendants)
{
    return drop(descendants, process_has_ended);
}

bool descendants_concede(Descendants *descendants, const char *complaint)
{
    if (descendants_drop_ended(descendants))
        return true;
    if (complaint_is_of_stream(complaint) || complaint_is_of_descriptors(complaint))
        descendants->takes = TAKES_NONE;
    else if (complaint_is_of_permission(complaint) && descendants->takes == TAKES_ALL)
        descendants->takes = TAKES_OWN;
    return drop_what_is_not_taken(descendants);
}

void descendants_note_left_out(const Descendants *descendants, Warnings *notes)
{
    if (descendants->left_out)
        warnings_add(notes, "%zu of the child processes cannot be recorded: %s", descendants->left_out,
                     descendants->takes == TAKES_OWN ? "they are not yours, so use sudo"
                                                     : "perf cannot open so many threads, so use -a");
}

char *descendants_spell(const Descendants *descendants, const char *roots)
{
    AUTO_BUFFER text = {0};
    vec_foreach (pid, &descendants->pids)
        buffer_printf(&text, ",%" PRIu32, *pid);
    return xprintf("%s%s", roots, buffer_string(&text));
}
