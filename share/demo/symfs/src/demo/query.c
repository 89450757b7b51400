/* Makes up queries such as "(kato|rime)&sulo" and scores them by recursive descent. */
#include "random.h"
#include "wordmill.h"

enum { MAX_NESTING = 3, LONGEST_QUERY = 256, QUERIES_IN_BATCH = 12, BATCHES_BETWEEN_TRENDS = 75 };

struct parser {
    const char *cursor;
    const struct volume *volumes;
};

static unsigned seed = 88675123;

static char *compose_query(char *out, unsigned nesting)
{
    if (nesting == MAX_NESTING || random_below(&seed, 3) == 0) {
        struct word word = pick_word();
        for (unsigned i = 0; i < word.length; i++)
            *out++ = word.letters[i];
        return out;
    }
    *out++ = '(';
    out = compose_query(out, nesting + 1);
    *out++ = "&|"[random_below(&seed, 2)];
    out = compose_query(out, nesting + 1);
    *out++ = ')';
    return out;
}

static inline int accept(struct parser *parser, char expected)
{
    if (*parser->cursor != expected)
        return 0;
    parser->cursor++;
    return 1;
}

static unsigned parse_any_of(struct parser *parser);

static unsigned parse_term(struct parser *parser)
{
    if (accept(parser, '(')) {
        unsigned score = parse_any_of(parser);
        accept(parser, ')');
        return score;
    }
    struct word word = {parser->cursor, 0};
    while (*parser->cursor >= 'a' && *parser->cursor <= 'z')
        parser->cursor++;
    word.length = parser->cursor - word.letters;
    return count_occurrences(parser->volumes, word);
}

static unsigned parse_all_of(struct parser *parser)
{
    unsigned score = parse_term(parser);
    while (accept(parser, '&')) {
        unsigned other = parse_term(parser);
        score = other < score ? other : score;
    }
    return score;
}

static unsigned parse_any_of(struct parser *parser)
{
    unsigned score = parse_all_of(parser);
    while (accept(parser, '|'))
        score += parse_all_of(parser);
    return score;
}

static unsigned answer_batch(const struct volume *volumes)
{
    static char query[LONGEST_QUERY];
    unsigned total = 0;
    mutex_lock(&catalogue);
    for (unsigned i = 0; i < QUERIES_IN_BATCH; i++) {
        *compose_query(query, 0) = '\0';
        struct parser parser = {query, volumes};
        total += parse_any_of(&parser);
    }
    mutex_unlock(&catalogue);
    return total;
}

/* A flaw to find: the batch that happens to come last pays for all of this. */
static unsigned refresh_trends(const struct volume *volumes)
{
    unsigned total = 0;
    for (unsigned i = 0; i < VOCABULARY_SIZE; i++)
        total += count_occurrences(volumes, pick_word());
    return total;
}

static void await_batch(void)
{
    sleep_microseconds(100);
}

unsigned serve_queries(const struct volume *volumes, unsigned batches)
{
    unsigned total = 0;
    for (unsigned i = 1; i <= batches; i++) {
        await_batch();
        total += answer_batch(volumes);
        if (i % BATCHES_BETWEEN_TRENDS == 0)
            total += refresh_trends(volumes);
    }
    return total;
}
