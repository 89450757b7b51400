/* Counts how often each word occurs. */
#include "wordmill.h"

static inline int is_letter(char character)
{
    return character >= 'a' && character <= 'z';
}

/* The word is empty at the end of the text. */
static struct word next_word(const char **cursor)
{
    const char *start = *cursor;
    while (*start && !is_letter(*start))
        start++;
    const char *end = start;
    while (is_letter(*end))
        end++;
    *cursor = end;
    return (struct word){start, end - start};
}

static void count_word(struct table *index, struct word word)
{
    struct entry *entry = table_find(index, word);
    if (!entry)
        entry = table_add(index, word);
    entry->count++;
}

void index_volume(struct volume *volume)
{
    const char *cursor = volume->text;
    for (struct word word = next_word(&cursor); word.length > 0; word = next_word(&cursor))
        count_word(&volume->index, word);
}

unsigned count_occurrences(const struct volume *volumes, struct word word)
{
    unsigned count = 0;
    for (unsigned i = 0; i < VOLUMES; i++) {
        const struct entry *entry = table_find(&volumes[i].index, word);
        if (entry)
            count += entry->count;
    }
    return count;
}
