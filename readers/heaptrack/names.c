#include "readers/heaptrack/names.h"

#include "base/text.h"
#include "model/names/demangle.h"
#include "model/names/name_parts.h"
#include "readers/rust_names.h"

void heap_names_demangle(HeapLog *log, Profile *draft)
{
    for (size_t i = 1; i < log->strings.count; i++)
        log->strings.items[i] = remangled_if_rust(log->strings.items[i], &log->memory);
    demangle_strings(&log->strings, &draft->strings, &draft->warnings);
}

static bool has_standard_name(const char *function)
{
    static const char *const prefixes[] = {"operator new", "std::",       "__gnu_cxx::", "alloc::",  "hashbrown::",
                                           "__rust_alloc", "__rust_real", "__rdl_",      "__rustc::"};
    NameParts parts = name_parts(slice_of(function));
    Slice body = parts.body;
    vec_free(&parts.parts);
    slice_take(&body, "<");
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (slice_starts_with(body, prefixes[i]))
            return true;
    return false;
}

/* A function of the program has a header's line too where the debug information lacks inline frames. */
static bool has_standard_file(const char *file, bool is_inlined)
{
    return starts_with(file, "/rustc/") || starts_with(file, "/rust/deps/") ||
           (starts_with(file, "library/") && ends_with(file, ".rs")) || (is_inlined && strstr(file, "/include/c++/"));
}

uint32_t count_standard_frames(const HeapLog *log, const HeapAddress *address)
{
    uint32_t count = 0;
    for (; count < address->frame_count; count++) {
        const HeapFrame *frame = &log->frames.items[address->first_frame + count];
        const char *function = log->strings.items[frame->function], *file = log->strings.items[frame->file];
        if (!function ||
            !((file && has_standard_file(file, count + 1 < address->frame_count)) || has_standard_name(function)))
            break;
    }
    return count;
}
