// A client and a server on two CPUs, which pass the given number of requests through pipes. One in a hundred is slow.
#include <sched.h>
#include <string>
#include <thread>
#include <unistd.h>

static int requests[2], answers[2];

extern "C" __attribute__((noinline)) unsigned handle(unsigned request)
{
    volatile unsigned answer = request;
    for (int i = 0; i < (request % 100 == 7 ? 20000 : 500); i++)
        answer = answer * 31 + 7;
    return answer;
}

static void move_to_cpu(int cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void serve()
{
    move_to_cpu(1);
    for (unsigned request; read(requests[0], &request, sizeof request) > 0;) {
        const unsigned answer = handle(request);
        if (write(answers[1], &answer, sizeof answer) < 0)
            return;
    }
}

int main(int, char **argv)
{
    if (pipe(requests) || pipe(answers))
        return 1;
    std::thread server(serve);
    move_to_cpu(0);
    for (unsigned request = 0, count = std::stoul(argv[1]), answer; request < count; request++)
        if (write(requests[1], &request, sizeof request) < 0 || read(answers[0], &answer, sizeof answer) < 0)
            return 1;
    close(requests[1]);
    server.join();
}
