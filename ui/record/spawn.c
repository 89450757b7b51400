#include "ui/record/spawn.h"

#include "base/file.h"
#include "ui/record/causes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static void redirect(int from, int to)
{
    if (from != INHERITED)
        dup2(from, to);
}

/* A hang-up would kill perf before it has finished its file, so we pass that on as a request to stop. */
static void reset_signals(bool hears_hang_up)
{
    static const int changed[] = {SIGPIPE, SIGXFSZ, SIGINT, SIGTERM, SIGQUIT, SIGCHLD};
    for (size_t i = 0; i < ARRAY_LENGTH(changed); i++)
        signal(changed[i], SIG_DFL);
    signal(SIGHUP, hears_hang_up ? SIG_IGN : SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void become_perf(const PerfCommand *command, const PerfFiles *files, pid_t parent)
{
    if (files->leaves_terminal)
        setsid();
    reset_signals(!files->leaves_terminal);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    redirect(files->input, STDIN_FILENO);
    redirect(files->output, STDOUT_FILENO);
    redirect(files->errors, STDERR_FILENO);
    if (files->control >= 0)
        fcntl(files->control, F_SETFD, 0);
    if (command->ignores_config)
        setenv("PERF_CONFIG", "/dev/null", true);
    if (command->setup && command->setup->variable)
        putenv(command->setup->variable);
    execvp(command->words.items[0], command->words.items);
    dprintf(STDERR_FILENO, "it cannot be started: %s\n", strerror(errno));
    _exit(EXIT_CANNOT_RUN);
}

pid_t perf_spawn(const PerfCommand *command, const PerfFiles *files)
{
    pid_t parent = getpid(), child = fork();
    if (!child)
        become_perf(command, files, parent);
    return child;
}

int start_thread_without_signals(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    const int problem = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return problem;
}

void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
