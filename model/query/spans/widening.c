#include "model/query/spans/widening.h"

#include "model/query/spans/choice.h"

/* Half a span less, so that neither rounding up nor spelling it changes the number. */
static double percent_down_to(const SpanChoice *all, uint32_t span)
{
    size_t rank = 0;
    while (rank + 1 < all->passing.count && all->passing.items[rank] != span)
        rank++;
    return 100 * ((double)rank + 0.5) / (double)all->passing.count;
}

double slowest_of_all_threads(const Result *result, const Ranges *times)
{
    const Query *query = &result->query;
    const Filter *filter = &result->filter;
    double percent = query->slowest;
    if (!(percent > 0))
        return 0;
    Error error;
    SpanChoice own, all = {0};
    if (span_choice_init(&own, result->analysis, query, filter_span_threads(filter), &filter->times, &error) &&
        span_choice_init(&all, result->analysis, query, NULL, times, &error) && own.kept.end &&
        own.passing.count < all.passing.count)
        percent = percent_down_to(&all, own.passing.items[own.kept.end - 1]);
    span_choice_free(&own);
    span_choice_free(&all);
    return percent;
}
