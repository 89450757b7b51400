#include "base/isolate.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* An task that waits uses no CPU time, so the clock on the wall ends it. */
enum { MOST_FAILURES = 8, LONGEST_WAIT_SECONDS = 60, STEP = 1 << 16 };

/* Setting timers and answering cost more than most tasks, so these share both until one fails. */
enum { GROUP = 64 };

typedef struct {
    size_t count;
    unsigned milliseconds;
    IsolatedTask *task;
    AnswerVisitor *visit;
    void *context;
    size_t group;
} IsolatedJob;

/* The child's end must not reach the terminal, which the parent's handlers would restore, nor leave a core file. */
static void detach_child(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, number == SIGINT ? SIG_IGN : SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    on_out_of_memory(NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDERR_FILENO);
    if (isatty(STDOUT_FILENO)) /* anything else is never flushed, and may be the pipe to the parent */
        dup2(nowhere, STDOUT_FILENO);
}

/* Each answer follows its size. */
static _Noreturn void serve(const IsolatedJob *tasks, size_t first, int fd)
{
    const struct itimerval budget = {.it_value = {tasks->milliseconds / 1000, tasks->milliseconds % 1000 * 1000L}};
    Buffer answers = {0};
    detach_child();
    for (size_t index = first; index < tasks->count;) {
        setitimer(ITIMER_PROF, &budget, NULL);
        alarm(LONGEST_WAIT_SECONDS + tasks->milliseconds / 1000);
        answers.count = 0;
        for (size_t end = MIN(index + tasks->group, tasks->count); index < end; index++) {
            size_t start = answers.count;
            buffer_repeat(&answers, 0, sizeof(uint64_t));
            tasks->task(tasks->context, index, &answers);
            uint64_t size = htole64(answers.count - start - sizeof size);
            memcpy(answers.items + start, &size, sizeof size);
        }
        if (!file_write_all(fd, answers.items, answers.count))
            break;
    }
    _exit(0);
}

static void read_to_end(int fd, Buffer *bytes)
{
    for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);) {
        vec_reserve(bytes, STEP);
        count = read(fd, bytes->items + bytes->count, STEP);
        bytes->count += (size_t)MAX(count, 0);
    }
}

/* If the system refuses a process, the tasks run here. */
static size_t run_unprotected(const IsolatedJob *tasks, size_t index)
{
    for (; index < tasks->count; index++) {
        AUTO_BUFFER answer = {0};
        tasks->task(tasks->context, index, &answer);
        tasks->visit(tasks->context, index, cursor_over(answer.items, answer.count, false));
    }
    return index;
}

/* Returns the first task that gave no answer. */
static size_t run_child(const IsolatedJob *tasks, size_t index)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return run_unprotected(tasks, index);
    pid_t child = fork();
    if (!child) {
        close(ends[0]);
        serve(tasks, index, ends[1]);
    }
    AUTO_BUFFER answers = {0};
    close(ends[1]);
    read_to_end(ends[0], &answers);
    close(ends[0]);
    if (child < 0)
        return run_unprotected(tasks, index);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    for (Cursor rest = cursor_over(answers.items, answers.count, false); index < tasks->count; index++) {
        Cursor answer = cursor_slice(&rest, cursor_u64(&rest));
        if (rest.overrun)
            break;
        tasks->visit(tasks->context, index, answer);
    }
    return index;
}

size_t isolate(size_t count, unsigned milliseconds, IsolatedTask *task, AnswerVisitor *visit, void *context)
{
    IsolatedJob tasks = {count, milliseconds, task, visit, context, GROUP};
    size_t next = count > 1 ? run_child(&tasks, 0) : 0, failures = 0;
    tasks.group = 1;
    for (; next < count && failures < MOST_FAILURES; next++, failures++) {
        next = run_child(&tasks, next);
        if (next == count)
            break;
    }
    return failures + count - next;
}
