#include "ui/text/weights.h"

#include "base/decimal.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    const char *suffix;
    double size;
    double limit; /* from here on, the next one is used */
} Scale;

static const Scale counts[] = {{"", 1, 999.5},     {"k", 1e3, 999.5},  {"M", 1e6, 999.5},    {"G", 1e9, 999.5},
                               {"T", 1e12, 999.5}, {"P", 1e15, 999.5}, {"E", 1e18, INFINITY}};

static const Scale fractions[] = {{"a", 1e-18, 999.5}, {"f", 1e-15, 999.5}, {"p", 1e-12, 999.5},
                                  {"n", 1e-9, 999.5},  {"u", 1e-6, 999.5},  {"m", 1e-3, INFINITY}};
/* Seconds go on for as long as they fit, since they are easier to compare than minutes. */
static const Scale times[] = {{" ns", 1, 999.5},    {" us", 1e3, 999.5},     {" ms", 1e6, 999.5},
                              {" s", 1e9, 99999.5}, {" h", 3600e9, 99999.5}, {" y", 8766 * 3600e9, INFINITY}};

static const Scale sizes[] = {{" B", 1, 999.5},     {" kB", 1e3, 999.5},  {" MB", 1e6, 999.5},    {" GB", 1e9, 999.5},
                              {" TB", 1e12, 999.5}, {" PB", 1e15, 999.5}, {" EB", 1e18, INFINITY}};

static const Scale *scale_of(double weight, Unit unit)
{
    const Scale *scale = unit == UNIT_NANOSECONDS            ? times
                         : unit == UNIT_BYTES                ? sizes
                         : weight != 0 && fabs(weight) < 0.1 ? fractions
                                                             : counts;
    while (isfinite(scale->limit) && fabs(weight) / scale->size >= scale->limit)
        scale++;
    return scale;
}

/* A mean of counts can lie between whole numbers. */
static void add_scaled(double weight, const Scale *scale, Buffer *text)
{
    double value = weight / scale->size;
    bool is_whole = scale->size == 1 && fabs(weight - round(weight)) < 1e-6;
    int decimals = is_whole || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    buffer_printf(text, "%.*f%s", decimals, value, weight == 0 ? "" : scale->suffix);
}

void add_weight(double weight, Unit unit, Buffer *text)
{
    add_scaled(weight, scale_of(weight, unit), text);
}

void add_weight_pair(double before, double after, Unit unit, Buffer *text)
{
    const Scale *shared = scale_of(fmax(before, after), unit);
    bool shares = fmin(before, after) >= shared->size / 10;
    add_scaled(before, shares ? shared : scale_of(before, unit), text);
    buffer_add(text, " -> ");
    add_scaled(after, shares ? shared : scale_of(after, unit), text);
}

double weight_value(const Series *series, double weight)
{
    return weight / (double)power_of_ten(series->decimals);
}

NumberText exact_weight(const Series *series, uint64_t weight)
{
    AUTO_BUFFER digits = {0};
    buffer_add_fixed(&digits, weight, series->decimals);
    NumberText number;
    snprintf(number.text, sizeof number.text, "%s", buffer_string(&digits));
    return number;
}

NumberText samples_text(const SeriesList *series, const Cost *cost, uint32_t index)
{
    return series->values == VALUES_ARE_PERIODS ? (NumberText){"?"}
           : series->values                     ? exact_weight(&series->items[index], cost[index].weight)
                                                : exact_weight(&(Series){0}, cost[index].count);
}

NumberText samples_json(const SeriesList *series, const Cost *cost, uint32_t index)
{
    return series->values == VALUES_ARE_PERIODS ? (NumberText){"null"} : samples_text(series, cost, index);
}

void add_sample_count(const SeriesList *series, const Cost *cost, Buffer *text)
{
    const NumberText count = samples_text(series, cost, 0);
    buffer_printf(text, "%s sample%s", count.text, strcmp(count.text, "1") ? "s" : "");
}

bool is_told_by_weight(const SeriesList *series)
{
    return series->has_waits || series->items->unit == UNIT_BYTES || series->values == VALUES_ARE_PERIODS;
}

void add_amount(const SeriesList *series, const Cost *cost, Buffer *text)
{
    if (is_told_by_weight(series))
        add_weight(weight_value(series->items, (double)cost->weight), series->items->unit, text);
    else
        add_sample_count(series, cost, text);
}

void add_weight_change(double change, Unit unit, Buffer *text)
{
    buffer_add(text, change > 0 ? "+" : "");
    add_weight(change, unit, text);
}
