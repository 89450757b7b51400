/* wordmill, a toy search engine: it writes a book, indexes it, ranks and packs it, then answers queries. */
#pragma once

#include "table.h"

enum { VOCABULARY_SIZE = 6000, VOLUMES = 2, VOLUME_CAPACITY = 6 << 20 };

struct volume {
    char text[VOLUME_CAPACITY];
    unsigned length;
    struct table index;
};

/* book.c */
void invent_vocabulary(void);
struct word pick_word(void);
void write_volume(struct volume *volume);

/* index.c */
void index_volume(struct volume *volume);
unsigned count_occurrences(const struct volume *volumes, struct word word);

/* rank.c */
unsigned rank_words(const struct table *index);

/* query.c */
unsigned serve_queries(const struct volume *volumes, unsigned count);
