#include "readers/heaptrack/suppressions.h"

#include "base/text.h"

static const char *const built_in[] = {"__nss_module_allocate", "__gconv_read_conf",  "__new_exitfn", "tzset_internal",
                                       "dl_open_worker",        "g_main_context_new", "g_thread_self"};

/* LeakSanitizer's patterns match anywhere in a name, and know `*`, `^` and `$`. */
static bool matches(const char *pattern, const char *name)
{
    if (text_equal(pattern, name))
        return true;
    bool is_anchored = *pattern == '^';
    const char *end = name + strlen(name);
    for (pattern += is_anchored;; is_anchored = false) {
        size_t length = strcspn(pattern, "*$"), left = (size_t)(end - name);
        if (pattern[length] == '$')
            return (is_anchored ? left == length : left >= length) && memcmp(end - length, pattern, length) == 0;
        const char *found = memmem(name, left, pattern, length);
        if (!found || (is_anchored && found != name))
            return false;
        if (!pattern[length])
            return true;
        name = found + length;
        pattern += length + 1;
    }
}

static bool matches_any(const char *const *patterns, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (matches(patterns[i], name))
            return true;
    return false;
}

bool *suppressed_traces(const HeapLog *log)
{
    AUTO_FREE bool *strings = xcalloc(log->strings.count, sizeof(bool)),
                   *addresses = xcalloc(log->addresses.count, sizeof(bool));
    for (size_t i = 1; i < log->strings.count; i++)
        strings[i] = matches_any(built_in, ARRAY_LENGTH(built_in), log->strings.items[i]) ||
                     matches_any(log->suppressions.items, log->suppressions.count, log->strings.items[i]);
    for (size_t i = 1; i < log->addresses.count; i++) {
        const HeapAddress *address = &log->addresses.items[i];
        addresses[i] = strings[address->module];
        for (uint32_t at = address->first_frame; at < address->first_frame + address->frame_count; at++)
            addresses[i] |= strings[log->frames.items[at].function] || strings[log->frames.items[at].file];
    }
    bool *traces = xcalloc(log->traces.count, sizeof(bool));
    for (size_t i = 1; i < log->traces.count; i++)
        traces[i] = addresses[log->traces.items[i].address] || traces[log->traces.items[i].caller];
    return traces;
}
