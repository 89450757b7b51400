#include "perfdata/notes.h"

#include "perfdata/format.h"

enum { MARK_SIZE = 8 };

static const char *const marks[NO_NOTE] = {[NOTE_TIME_RANGE] = "cgb.span",
                                           [NOTE_BLOCKED_THREAD] = "cgb.wait",
                                           [NOTE_EARLY_FORK] = "cgb.fork",
                                           [NOTE_LIVING_THREADS] = "cgb.live"};

void note_add(Buffer *records, NoteKind kind, const void *contents, size_t size)
{
    const struct {
        uint32_t type;
        uint16_t misc, size;
    } header = {RECORD_FINISHED_ROUND, 0, (uint16_t)(sizeof header + MARK_SIZE + size)};
    vec_append(records, &header, sizeof header);
    vec_append(records, marks[kind], MARK_SIZE);
    vec_append(records, contents, size);
}

NoteKind note_kind(const Record *record)
{
    if (record->type != RECORD_FINISHED_ROUND || cursor_left(&record->body) < MARK_SIZE)
        return NO_NOTE;
    NoteKind kind = 0;
    while (kind < NO_NOTE && memcmp(record->body.at, marks[kind], MARK_SIZE) != 0)
        kind++;
    return kind;
}

Cursor note_contents(const Record *record)
{
    Cursor body = record->body;
    cursor_take(&body, MARK_SIZE);
    return body;
}
