/* The archive's section of derived events. */
#include "model/profile/archive_coder.h"

#include "model/profile/events.h"

_Static_assert(DERIVATIONS == 5 && STATES == 3,
               "these numbers are part of the format in docs/internals/archive-layout.md");

static bool has_derived_events(const Profile *profile)
{
    return vec_last(&profile->events).derivation != RECORDED;
}

static Waker code_place(Coder *coder, Waker place)
{
    place.stack = code_stack_number(coder, place.stack);
    BELOW(place.thread, coder->profile->threads.count);
    BELOW(place.layout, coder->profile->layouts.entries.count);
    return place;
}

static void code_wait(Coder *coder, Interval wait, size_t index)
{
    const Profile *profile = coder->profile;
    wait.start = code_near(coder, wait.start, index ? profile->waits.items[index - 1].start : 0);
    NUMBER(wait.duration);
    Waker place = code_place(coder, (Waker){wait.stack, wait.thread, wait.layout});
    NUMBER(wait.cpu);
    require(coder, BELOW(wait.state, STATES) != STATE_RUNNING);
    if (profile_event_derived_as(profile, DERIVED_WOKEN_BY) != NONE)
        wait.waker = code_place(coder, wait.waker);
    if (is_read(coder))
        builder_add_wait(coder->draft, (Interval){wait.start, wait.duration, place.stack, place.thread, place.layout,
                                                  wait.cpu, wait.state, .waker = wait.waker});
}

/* Version 2 has all in the table of samples, where a row of woken-by follows that of its wait. */
static bool take_from_version_2(void *context, Sample *sample)
{
    Coder *coder = context;
    Derivation derivation = coder->profile->events.items[sample->event].derivation;
    if (derivation == RECORDED)
        return true;
    Intervals *waits = &coder->draft->waits;
    uint8_t state = (uint8_t)code_below(coder, 0, STATES);
    require(coder, !state == (derivation == DERIVED_WALL_TIME || derivation == DERIVED_LATENCY));
    if (derivation == DERIVED_WOKEN_BY) {
        require(coder, code_number(coder, 0) && waits->count && vec_last(waits).start == sample->time);
        if (is_read(coder))
            vec_last(waits).waker = (Waker){sample->stack, sample->thread, sample->layout};
    } else if (state) {
        vec_push(waits, (Interval){sample->time, sample->weight, sample->stack, sample->thread, sample->layout,
                                   sample->cpu, .state = state});
    } else {
        builder_add_sample(coder->draft, *sample);
    }
    return false;
}

static void read_version_2(Coder *coder)
{
    uint64_t waiters = code_below(coder, 0, NONE); /* which only repeat the waits */
    for (size_t i = 0; has_row(coder, i, 2 * waiters); i++)
        code_number(coder, 0);
    samples_edit(&coder->draft->samples, take_from_version_2, coder);
}

static void code_waits(Coder *coder)
{
    const Profile *profile = coder->profile;
    COLUMN(events, derivation, DERIVATIONS);
    COLUMN(dsos, is_made_up, 2);
    if (coder->version == 2) {
        read_version_2(coder);
    } else {
        code_samples(coder, &profile->derived, true);
        TABLE(&profile->waits, code_wait);
    }
    require(coder, !profile->waits.count || profile_event_derived_as(profile, DERIVED_OFF_CPU) != NONE);
    for (size_t row = 0; row < profile->samples.count; row++)
        require(coder, !profile->events.items[samples_get(&profile->samples, row).event].derivation);
}

const ArchiveSection waits_section = {1, has_derived_events, code_waits};
