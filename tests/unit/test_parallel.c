/* The ways that work is shared out to threads and to a child process. */
#include "base/file.h"
#include "base/isolate.h"
#include "base/task_queue.h"
#include "ui/output_parts.h"

#include "tests/unit/support/unit.h"

#include <fcntl.h>
#include <signal.h>

enum { TASKS = 1000, WORKERS = 3 };

static void count_run(void *context, size_t task, size_t worker)
{
    ((int *)context)[task] += worker < WORKERS ? 1 : 100;
}

TEST(each_task_runs_once_on_a_known_worker)
{
    int runs[TASKS] = {0};
    workers_run(WORKERS, TASKS, count_run, runs);
    for (size_t i = 0; i < TASKS; i++)
        assert_int_equal(runs[i], 1);
}

static void note_run(void *order, size_t task, size_t worker)
{
    (void)worker;
    vec_push((WordVec *)order, task);
}

TEST(the_most_urgent_task_of_a_queue_runs_first)
{
    TaskQueue queue = task_queue_new(1);
    WordVec order = {0};
    for (uint64_t seed = 1, i = 0; i < TASKS; i++) {
        uint32_t urgency = random_below(&seed, 300);
        task_queue_add(&queue, (QueuedTask){urgency, note_run, &order, urgency});
    }
    task_queue_run(&queue);
    assert_int_equal(order.count, TASKS);
    for (size_t i = 1; i < order.count; i++)
        assert_true(order.items[i - 1] >= order.items[i]);
    vec_free(&order);
}

typedef struct {
    TaskQueue queue;
    int runs[TASKS];
} Family;

static void run_and_add_children(void *context, size_t task, size_t worker)
{
    Family *family = context;
    count_run(family->runs, task, worker);
    for (size_t child = 2 * task + 1; child <= 2 * task + 2 && child < TASKS; child++)
        task_queue_add(&family->queue, (QueuedTask){child % 7, run_and_add_children, family, child});
}

TEST(a_queue_also_runs_what_its_tasks_add_and_can_be_used_again)
{
    Family family = {.queue = task_queue_new(WORKERS)};
    for (int round = 1; round <= 20; round++) {
        task_queue_add(&family.queue, (QueuedTask){0, run_and_add_children, &family, 0});
        task_queue_run(&family.queue);
        for (size_t i = 0; i < TASKS; i++)
            assert_int_equal(family.runs[i], round);
    }
}

/* A few parts are long enough to be written in pieces. */
static void add_numbers(void *context, OutputPart *part, size_t worker)
{
    (void)context, (void)worker;
    for (size_t i = 0; i < (part->index % 20 == 7 ? 5000 : part->index % 3) && output_part_drain(part); i++)
        buffer_printf(&part->text, "%1000zu.%zu\n", part->index, i);
}

static Buffer text_of_parts(size_t workers)
{
    Output output = {.fd = file_open_temporary()};
    buffer_add(&output.text, "first\n");
    output_in_parts(&output, workers, 50, add_numbers, NULL);
    AUTO_FREE char *path = xprintf("/proc/self/fd/%d", output.fd);
    Buffer text = {0};
    assert_true(file_read_whole(path, UINT32_MAX, &text));
    vec_append(&text, output.text.items, output.text.count);
    assert_true(output_finish(&output, &(Error){0}));
    return text;
}

TEST(parts_are_written_in_order_by_any_number_of_workers)
{
    AUTO_BUFFER alone = text_of_parts(1), shared = text_of_parts(WORKERS);
    assert_true(alone.count > 15000000);
    assert_memory_equal(alone.items, "first\n", 6);
    assert_int_equal(shared.count, alone.count);
    assert_true(memcmp(shared.items, alone.items, alone.count) == 0);
}

TEST(a_failed_write_of_a_part_is_reported)
{
    Output output = {.fd = open("/dev/full", O_WRONLY | O_CLOEXEC)};
    Error error;
    output_in_parts(&output, WORKERS, 50, add_numbers, NULL);
    assert_false(output_finish(&output, &error));
    assert_non_null(strstr(error.text, "No space"));
}

static bool is_fatal(size_t task)
{
    return task == 0 || task == 70 || task == 71 || task == TASKS - 1;
}

static void answer_or_die(void *context, size_t task, Buffer *answer)
{
    (void)context;
    if (is_fatal(task))
        raise(SIGKILL);
    buffer_add_varint(answer, task);
}

static void count_answer(void *answers, size_t task, Cursor answer)
{
    ((int *)answers)[task] += cursor_varint(&answer) == task ? 1 : 100;
}

TEST(a_task_that_dies_takes_no_other_answer_with_it)
{
    int answers[TASKS] = {0};
    assert_int_equal(isolate(TASKS, 10000, answer_or_die, count_answer, answers), 4);
    for (size_t i = 0; i < TASKS; i++)
        assert_int_equal(answers[i], !is_fatal(i));
}

RUN(CASE(each_task_runs_once_on_a_known_worker), CASE(the_most_urgent_task_of_a_queue_runs_first),
    CASE(a_queue_also_runs_what_its_tasks_add_and_can_be_used_again),
    CASE(parts_are_written_in_order_by_any_number_of_workers), CASE(a_failed_write_of_a_part_is_reported),
    CASE(a_task_that_dies_takes_no_other_answer_with_it))
