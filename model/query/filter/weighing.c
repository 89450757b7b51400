#include "model/query/filter/weighing.h"

#include "model/query/filter/event_fields.h"

#include <inttypes.h>

typedef struct {
    bool has_field, overflows;
    uint64_t sum;
} WeightTally;

/* The top bit is a sign even in an unsigned field, as a probe on a register gives an error code that way. */
static uint64_t weight_of(const Profile *profile, const EventField *const *fields, const Sample *sample,
                          UnusableWeights *unweighed)
{
    const RawData *data = sample_raw_data(profile, sample);
    const EventField *field = data ? fields[data->format] : NULL;
    Cursor bytes = {.overrun = true};
    if (field && field_is_number(field))
        bytes = field_bytes(&profile->formats.items[data->format], field, data);
    uint64_t value = bytes.overrun ? 0 : field_take_number(field, &bytes);
    unweighed->missing += bytes.overrun;
    unweighed->negative += value > INT64_MAX;
    return value > INT64_MAX ? 0 : value;
}

static void weigh_by_field(FieldWeights *weighing, const Profile *profile, Cancel *cancel)
{
    const EventField **fields = fields_by_format(profile, weighing->field);
    AUTO_FREE WeightTally *tallies = xcalloc(profile->events.count, sizeof *tallies);
    for (size_t i = 0; i < profile->formats.count; i++)
        tallies[profile->formats.items[i].event].has_field |= fields[i] && field_is_number(fields[i]);
    const Samples *samples = &profile->samples;
    for (size_t row = 0; row < samples->count && !is_cancelled(cancel); row++) {
        const Sample sample = samples_get(samples, row);
        WeightTally *tally = &tallies[sample.event];
        weighing->weights[row] =
            tally->has_field ? weight_of(profile, fields, &sample, &weighing->unweighed[sample.event]) : sample.weight;
        tally->sum += weighing->weights[row];
        tally->overflows |= tally->sum > INT64_MAX;
    }
    /* What is left cannot wrap around, however it is added up. */
    for (size_t row = 0; row < samples->count && !is_cancelled(cancel); row++) {
        const uint16_t event = samples_get(samples, row).event;
        if (tallies[event].overflows &&
            weighing->weights[row] > INT64_MAX / profile->events.items[event].sample_count) {
            weighing->weights[row] = 0;
            weighing->unweighed[event].huge++;
        }
    }
    free((void *)fields);
}

FieldWeights *weighing_new(const Profile *profile, const char *field, Cancel *cancel)
{
    FieldWeights *weighing = xmalloc(sizeof *weighing);
    *weighing = (FieldWeights){xstrdup(field), xreallocarray(NULL, profile->samples.count, sizeof(uint64_t)),
                               xcalloc(profile->events.count, sizeof(UnusableWeights))};
    weigh_by_field(weighing, profile, cancel);
    if (!is_cancelled(cancel))
        return weighing;
    weighing_free(weighing);
    return NULL;
}

void weighing_free(FieldWeights *weighing)
{
    free(weighing->field);
    free(weighing->weights);
    free(weighing->unweighed);
    free(weighing);
}

void weighing_explain(const FieldWeights *weighing, uint32_t event, Error *note)
{
    const UnusableWeights *unweighed = &weighing->unweighed[event];
    const struct {
        uint64_t count;
        const char *reason;
    } causes[] = {
        {unweighed->negative, "negative"}, {unweighed->huge, "too big to add up"}, {unweighed->missing, "missing"}};
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(causes); i++)
        if (causes[i].count)
            buffer_printf(&text, "%s%s in %" PRIu64 " sample%s", text.count ? ", " : "", causes[i].reason,
                          causes[i].count, causes[i].count == 1 ? "" : "s");
    if (text.count)
        error_set(note, "%s%s%s is %s, and counts as 0 there", note->text, *note->text ? "; " : "", weighing->field,
                  buffer_string(&text));
}
