#include "ui/output_parts.h"

#include "base/workers.h"

#include <stdatomic.h>

typedef struct OrderedParts {
    Output *output; /* belongs to whoever has the turn */
    PartMaker *make;
    void *context;
    Buffer *texts; /* one for each worker */
    size_t turn;
    atomic_bool has_failed;
    pthread_mutex_t lock;
    pthread_cond_t passed;
} OrderedParts;

static void write_in_turn(OutputPart *part)
{
    OrderedParts *turns = part->turns;
    pthread_mutex_lock(&turns->lock);
    while (turns->turn != part->index)
        pthread_cond_wait(&turns->passed, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
    turns->has_failed = !output_write(turns->output, &part->text);
}

bool output_part_drain(OutputPart *part)
{
    enum { MUCH = 2 << 20 };
    if (part->text.count >= MUCH)
        write_in_turn(part);
    return !part->turns->has_failed;
}

static void run_part(void *context, size_t index, size_t worker)
{
    OrderedParts *turns = context;
    OutputPart part = {turns->texts[worker], index, turns};
    turns->make(turns->context, &part, worker);
    write_in_turn(&part);
    turns->texts[worker] = part.text;
    pthread_mutex_lock(&turns->lock);
    turns->turn++;
    pthread_cond_broadcast(&turns->passed);
    pthread_mutex_unlock(&turns->lock);
}

void output_in_parts(Output *output, size_t workers, size_t count, PartMaker *make, void *context)
{
    AUTO_FREE Buffer *texts = xcalloc(workers, sizeof *texts);
    OrderedParts turns = {output, make, context, texts, 0, false, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    workers_run(workers, count, run_part, &turns);
    for (size_t i = 0; i < workers; i++)
        vec_free(&texts[i]);
}
