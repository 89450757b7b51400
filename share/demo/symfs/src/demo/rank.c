/* Ranks the words of an index, once for each letter that a reader may be looking for. */
#include "wordmill.h"

struct ranked {
    unsigned score;
    const struct entry *entry;
};

static struct ranked ranking[TABLE_CAPACITY], scratch[TABLE_CAPACITY];

static unsigned score_entry(const struct entry *entry, char wanted)
{
    unsigned score = entry->count;
    for (unsigned i = 0; i < entry->word.length; i++)
        if (entry->word.letters[i] == wanted)
            score *= 2;
    return score;
}

static inline int ranks_before(const struct ranked *left, const struct ranked *right)
{
    return left->score >= right->score;
}

static void merge(struct ranked *items, unsigned middle, unsigned count)
{
    unsigned left = 0, right = middle;
    for (unsigned i = 0; i < count; i++) {
        if (right == count || (left < middle && ranks_before(&items[left], &items[right])))
            scratch[i] = items[left++];
        else
            scratch[i] = items[right++];
    }
    for (unsigned i = 0; i < count; i++)
        items[i] = scratch[i];
}

static void merge_sort(struct ranked *items, unsigned count)
{
    if (count < 2)
        return;
    unsigned middle = count / 2;
    merge_sort(items, middle);
    merge_sort(items + middle, count - middle);
    merge(items, middle, count);
}

unsigned rank_words(const struct table *index)
{
    unsigned best_scores = 0;
    for (char wanted = 'a'; wanted <= 'z'; wanted++) {
        for (unsigned i = 0; i < index->size; i++)
            ranking[i] = (struct ranked){score_entry(&index->entries[i], wanted), &index->entries[i]};
        merge_sort(ranking, index->size);
        best_scores += ranking[0].score;
    }
    return best_scores;
}
