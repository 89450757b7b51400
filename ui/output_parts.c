#include "ui/output_parts.h"

#include "base/turns.h"
#include "base/workers.h"

#include <stdatomic.h>

typedef struct OrderedParts {
    Output *output; /* belongs to whoever has the turn */
    PartMaker *make;
    void *context;
    Buffer *texts; /* one for each worker */
    atomic_bool has_failed;
    Turns order;
} OrderedParts;

static void write_in_turn(OutputPart *part)
{
    OrderedParts *turns = part->turns;
    turns_wait(&turns->order, part->index);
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
    turns_pass(&turns->order);
}

void output_in_parts(Output *output, size_t workers, size_t count, PartMaker *make, void *context)
{
    AUTO_FREE Buffer *texts = xcalloc(workers, sizeof *texts);
    OrderedParts turns = {output, make, context, texts, false, TURNS_INITIALIZER};
    workers_run(workers, count, run_part, &turns);
    for (size_t i = 0; i < workers; i++)
        vec_free(&texts[i]);
}
