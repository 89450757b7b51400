#include "perfdata/rounds.h"

#include "perfdata/records.h"

enum { MOST_HELD = 64 << 20 };

/* perf ends no round while nothing happens. What its last round missed can be only of the moment that copying took. */
static const double patience_for_next_round = 0.2;
/* Some writers know no rounds. */
static const double patience_without_rounds = 0.6;

void rounds_init(Rounds *rounds, Warnings *warnings)
{
    *rounds = (Rounds){.no_input.fd = -1, .offset = PIPE_HEADER};
    rounds->recording = (Recording){.input = &rounds->no_input, .warnings = warnings, .is_pipe = true};
}

void rounds_free(Rounds *rounds)
{
    recording_free(&rounds->recording);
    arena_free(&rounds->descriptions);
    vec_free(&rounds->exits);
    vec_free(&rounds->held);
    blocks_free(&rounds->blocks);
}

static void forget_batch(Rounds *rounds)
{
    Recording *recording = &rounds->recording;
    recording->parts.count = recording->changes.count = recording->chunks.count = recording->deferred_chains.count = 0;
    recording->sample_count = recording->switch_count = recording->damaged_changes = 0;
    map_free(&recording->deferred_by_cookie);
    map_free(&recording->ended_processes);
    arena_free(&recording->arena);
    rounds->exits.count = 0;
}

static bool holds_from(const Rounds *rounds, const Buffer *block)
{
    return rounds->held.count && (uintptr_t)rounds->held.items->start - (uintptr_t)block->items < block->count;
}

static void give_back_blocks(Rounds *rounds, Delivery *delivery)
{
    size_t done = 0;
    for (; done < rounds->blocks.count && !holds_from(rounds, &rounds->blocks.items[done]); done++)
        delivery_reuse(delivery, rounds->blocks.items[done]);
    vec_drop_front(&rounds->blocks, done);
}

static bool apply_descriptions(Rounds *rounds, const Buffer *descriptions, Error *error)
{
    Recording *recording = &rounds->recording;
    bool good = true;
    recording->arena = rounds->descriptions;
    for (size_t at = 0; good && at < descriptions->count;) {
        Record record;
        memcpy(&record, descriptions->items + at, sizeof record);
        at += sizeof record;
        record.body = cursor_over(descriptions->items + at, cursor_left(&record.body), recording->big_endian);
        at += cursor_left(&record.body);
        good = record_apply(recording, &record, 0, error);
    }
    rounds->descriptions = recording->arena;
    recording->arena = (Arena){0};
    if (descriptions->count)
        events_finish(&recording->events);
    return good;
}

/* 0 if it has none, and so waits for nothing. */
static uint64_t time_of(const Events *events, const Record *record)
{
    if (record->type == RECORD_FINISHED_ROUND)
        return 0;
    uint32_t event = record->type == RECORD_SAMPLE ? events_of_sample(events, record->body) : NONE;
    const FieldPlaces *places = event == NONE ? NULL : &events->attrs.items[event].places;
    uint64_t time = record->type != RECORD_SAMPLE ? events_trailer_time(events, record->body)
                    : places && cursor_left(&record->body) >= places->end
                        ? sample_field(record->body.at, places->time, record->body.big_endian, 0)
                        : 0;
    return time < TIME_MADE_UP ? time : 0;
}

static Cursor records_in(const Rounds *rounds, RecordRun run)
{
    return cursor_over(run.start, (size_t)(run.end - run.start), rounds->recording.big_endian);
}

/* The other notes go with the records around them. */
static bool ends_round(const Record *record)
{
    return record->type == RECORD_FINISHED_ROUND &&
           (note_kind(record) == NO_NOTE || note_kind(record) == NOTE_TIME_RANGE);
}

static void follow_rounds(Rounds *rounds, RecordRun records, double seconds)
{
    Cursor bytes = records_in(rounds, records);
    for (Record record; record_take(&bytes, &record);) {
        if (!ends_round(&record)) {
            rounds->latest = MAX(rounds->latest, time_of(&rounds->recording.events, &record));
            continue;
        }
        coverage_read_note(&rounds->recording.switch_log.coverage, &record);
        rounds->has_rounds = true;
        rounds->round_ended = seconds;
        rounds->latest_of_round_before = rounds->latest_of_round;
        rounds->latest_of_round = rounds->latest;
    }
}

static uint64_t time_to_release(const Rounds *rounds, double seconds)
{
    size_t held_bytes = 0;
    vec_foreach (block, &rounds->blocks)
        held_bytes += block->capacity;
    if (held_bytes > MOST_HELD || (!rounds->has_rounds && seconds - rounds->held_since >= patience_without_rounds))
        return rounds->latest;
    return seconds - rounds->round_ended >= patience_for_next_round ? rounds->latest_of_round
                                                                    : rounds->latest_of_round_before;
}

static void add_to_runs(RecordRuns *runs, const Record *record)
{
    const char *start = (const char *)record->body.at - RECORD_HEADER_SIZE, *end = (const char *)record->body.end;
    if (runs->count && vec_last(runs).end == start)
        vec_last(runs).end = end;
    else
        vec_push(runs, (RecordRun){start, end});
}

/* The user part of a chain comes after its sample, so each batch gets all that are at hand. */
static void sort_out(Rounds *rounds, RecordRun records, RecordRuns *due, RecordRuns *held)
{
    Cursor bytes = records_in(rounds, records);
    for (Record record; record_take(&bytes, &record);) {
        if (ends_round(&record))
            continue;
        uint64_t time = time_of(&rounds->recording.events, &record);
        bool is_due = time <= rounds->released;
        if (is_due || record.type == RECORD_DEFERRED_CHAIN)
            add_to_runs(due, &record);
        if (!is_due)
            add_to_runs(held, &record);
        else if (record.type == RECORD_EXIT && cursor_take(&record.body, 2 * sizeof(uint32_t)))
            vec_push(&rounds->exits, (TaskExit){time, (int32_t)cursor_u32(&record.body)});
    }
}

static void make_batch(Rounds *rounds)
{
    RecordRuns due = {0}, held = {0};
    vec_foreach (run, &rounds->held)
        sort_out(rounds, *run, &due, &held);
    vec_foreach (run, &due) {
        uint64_t start = rounds->offset;
        rounds->offset += (size_t)(run->end - run->start);
        vec_push(&rounds->recording.parts, (RecordingFile){.start = start, .end = rounds->offset, .bytes = run->start});
    }
    vec_free(&due);
    vec_free(&rounds->held);
    rounds->held = held;
}

bool rounds_advance(Rounds *rounds, Delivery *delivery, double seconds, bool is_last, Error *error)
{
    Recording *recording = &rounds->recording;
    forget_batch(rounds);
    give_back_blocks(rounds, delivery);
    if (delivery->size)
        recording->big_endian = delivery->big_endian;
    if (!apply_descriptions(rounds, &delivery->descriptions, error))
        return false;
    rounds->offset += delivery->descriptions.count;
    rounds->held_since = rounds->held.count ? rounds->held_since : seconds;
    vec_foreach (block, &delivery->records) {
        vec_push(&rounds->held, (RecordRun){block->items, block->items + block->count});
        follow_rounds(rounds, vec_last(&rounds->held), seconds);
    }
    rounds->released = MAX(rounds->released, is_last ? rounds->latest : time_to_release(rounds, seconds));
    vec_append(&rounds->blocks, delivery->records.items, delivery->records.count);
    delivery->size = delivery->records.count = delivery->descriptions.count = 0;
    make_batch(rounds);
    return (!recording->parts.count && !is_last) || recording_scan(recording, NULL, error);
}
