#include "ui/output_parts.h"

#include "base/turns.h"
#include "base/workers.h"

#include <stdatomic.h>

enum { MUCH = 2 << 20 };

typedef struct OrderedParts {
    Output *output; /* belongs to whoever has the turn */
    PartMaker *make;
    void *context;
    Buffer *texts; /* one for each worker */
    atomic_bool has_failed;
    Turns order;

    pthread_mutex_t lock; /* of the rest, and of passing the turn on */
    Buffer *parked;       /* for each part and one more, its text if it was finished before its turn */
    size_t parked_size;
} OrderedParts;

static void write_in_turn(OutputPart *part)
{
    OrderedParts *turns = part->turns;
    turns_wait(&turns->order, part->index);
    turns->has_failed = !output_write(turns->output, &part->text);
}

bool output_part_drain(OutputPart *part)
{
    if (part->text.count >= MUCH)
        write_in_turn(part);
    return !part->turns->has_failed;
}

/* So that one slow part does not keep the other workers idle. */
static bool park(OrderedParts *turns, OutputPart *part)
{
    pthread_mutex_lock(&turns->lock);
    const bool has_room =
        part->index != turns->order.current && turns->parked_size + part->text.count < 2 * (size_t)MUCH;
    if (has_room) {
        /* A vector of this size would lie on huge pages, which malloc does not use again once they are freed. */
        const size_t size = part->text.count;
        turns->parked[part->index] = (Buffer){xmemdup(part->text.items, size), size, size};
        turns->parked_size += part->text.count;
        part->text.count = 0;
    }
    pthread_mutex_unlock(&turns->lock);
    return has_room;
}

static void pass_turn(OrderedParts *turns)
{
    for (bool is_parked = true; is_parked;) {
        pthread_mutex_lock(&turns->lock);
        turns_pass(&turns->order);
        Buffer text = turns->parked[turns->order.current];
        turns->parked_size -= text.count;
        pthread_mutex_unlock(&turns->lock);
        is_parked = text.items;
        if (is_parked)
            turns->has_failed = !output_write(turns->output, &text);
        vec_free(&text);
    }
}

static void run_part(void *context, size_t index, size_t worker)
{
    OrderedParts *turns = context;
    OutputPart part = {turns->texts[worker], index, turns};
    turns->make(turns->context, &part, worker);
    if (!park(turns, &part)) {
        write_in_turn(&part);
        pass_turn(turns);
    }
    turns->texts[worker] = part.text;
}

void output_in_parts(Output *output, size_t workers, size_t count, PartMaker *make, void *context)
{
    AUTO_FREE Buffer *texts = xcalloc(workers, sizeof *texts), *parked = xcalloc(count + 1, sizeof *parked);
    OrderedParts turns = {output,          make, context, texts, false, TURNS_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                          .parked = parked};
    workers_run(workers, count, run_part, &turns);
    for (size_t i = 0; i < workers; i++)
        vec_free(&texts[i]);
}
