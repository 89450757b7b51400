#include "libc.h"

enum { SYS_READ = 0, SYS_WRITE = 1, SYS_NANOSLEEP = 35, SYS_PRCTL = 157, SYS_FUTEX = 202 };
enum { PR_SET_NAME = 15, FUTEX_WAIT = 0, FUTEX_WAKE = 1, PERF_CONTROL_FD = 3, PERF_ACK_FD = 4 };

/* system.S */
long system_call(long number, long first, long second, long third, long fourth);
void clone_thread(struct thread *thread, void *stack_top, volatile int *id);

int memcmp(const void *left, const void *right, unsigned long size)
{
    const unsigned char *a = left, *b = right;
    for (unsigned long i = 0; i < size; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

void mutex_lock(struct mutex *mutex)
{
    int ticket = __sync_fetch_and_add(&mutex->next_ticket, 1);
    for (int serving = mutex->serving; serving != ticket; serving = mutex->serving)
        system_call(SYS_FUTEX, (long)&mutex->serving, FUTEX_WAIT, serving, 0);
}

void mutex_unlock(struct mutex *mutex)
{
    if (__sync_add_and_fetch(&mutex->serving, 1) != mutex->next_ticket)
        system_call(SYS_FUTEX, (long)&mutex->serving, FUTEX_WAKE, __INT_MAX__, 0);
}

void thread_main(struct thread *thread)
{
    system_call(SYS_PRCTL, PR_SET_NAME, (long)thread->name, 0, 0);
    thread->run(thread->argument);
}

void thread_start(struct thread *thread, const char *name, void (*run)(void *), void *argument)
{
    thread->name = name;
    thread->run = run;
    thread->argument = argument;
    clone_thread(thread, thread->stack + sizeof thread->stack, &thread->id);
}

void thread_join(struct thread *thread)
{
    for (int id = thread->id; id != 0; id = thread->id)
        system_call(SYS_FUTEX, (long)&thread->id, FUTEX_WAIT, id, 0);
}

void start_recording(void)
{
    static const char command[] = "enable\n";
    char reply[8];
    if (system_call(SYS_WRITE, PERF_CONTROL_FD, (long)command, sizeof command - 1, 0) > 0)
        system_call(SYS_READ, PERF_ACK_FD, (long)reply, sizeof reply, 0);
}

void sleep_microseconds(long microseconds)
{
    const long time[] = {0, microseconds * 1000};
    system_call(SYS_NANOSLEEP, (long)time, 0, 0, 0);
}
