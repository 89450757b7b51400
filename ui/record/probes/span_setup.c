#include "ui/record/probes/span_setup.h"

#include "base/file.h"
#include "base/text.h"
#include "model/profile/span_probes.h"
#include "model/query/fields.h"
#include "ui/output.h"
#include "ui/record/probes/targets.h"

#include <errno.h>
#include <inttypes.h>

#define RETURN_MARK "%return"

/* perf opens each for every thread and CPU. */
enum { MOST_PROBES = 64 };

/* A value of --spans, taken apart. */
typedef struct {
    const char *file; /* or NULL */
    ProbePoint points[2];
} SpanRequest;

static bool is_of_system_calls(const char *spans)
{
    return starts_with(spans, "syscalls:") || starts_with(spans, "raw_syscalls:");
}

static bool is_listed(const StringVec *events, const char *name)
{
    vec_foreach (list, events)
        if (list_contains(*list, name))
            return true;
    return false;
}

/* Cuts off what follows "..", and returns it or NULL. */
static char *cut_at_dots(char *text)
{
    char *dots = strstr(text, "..");
    if (!dots || dots[2] == '.') /* as in printf(char const*, ...) */
        return NULL;
    *dots = '\0';
    return dots + 2;
}

bool spans_need_probes(const char *spans, const StringVec *events)
{
    AUTO_FREE char *start = xstrdup(spans);
    if (cut_at_dots(start))
        return !is_of_system_calls(start) && !is_listed(events, start);
    return !list_contains("busy,waits", spans) &&
           (strstr(spans, "::") || (!starts_with(spans, "event:") && !starts_with(spans, "file:")));
}

/* A colon by itself, not one of C++'s pairs. Cuts off what follows it, and returns that or NULL. */
static char *cut_at_colon(char *text)
{
    char *colon = strchr(text, ':');
    if (!colon || colon[1] == ':')
        return NULL;
    *colon = '\0';
    return colon + 1;
}

static ProbePoint read_point(char *text, const char *usual_provider)
{
    const char *name = cut_at_colon(text);
    if (name)
        return (ProbePoint){POINT_USDT, text, name};
    if (usual_provider)
        return (ProbePoint){POINT_USDT, usual_provider, text};
    const bool is_return = ends_with(text, RETURN_MARK);
    text[strlen(text) - (is_return ? strlen(RETURN_MARK) : 0)] = '\0';
    return (ProbePoint){is_return ? POINT_RETURN_PROBE : POINT_ENTRY, NULL, text};
}

/* It cuts the text up. */
static bool read_request(char *text, SpanRequest *request, Error *error)
{
    const size_t to_colon = strcspn(text, ":");
    char *rest = memchr(text, '/', to_colon) ? cut_at_colon(text) : NULL;
    request->file = rest ? text : NULL;
    char *start = rest ? rest : text, *end = cut_at_dots(start);
    ProbePoint *points = request->points;
    points[0] = read_point(start, NULL);
    points[1] = end ? read_point(end, points[0].provider) : points[0];
    if (!end && points[0].kind == POINT_USDT)
        return fail(error, "a span needs two USDT probes, as in %s:START..%s:END", start, start);
    if (!end && points[0].kind == POINT_ENTRY)
        points[1].kind = POINT_EXIT;
    if (!end && points[0].kind == POINT_RETURN_PROBE)
        points[0].kind = POINT_ENTRY;
    return (*points[0].name && *points[1].name && points[0].kind != POINT_RETURN_PROBE) ||
           fail(error, "give FUNCTION, START..END or PROVIDER:START..PROVIDER:END");
}

static bool find_targets(ProbeTargets *targets, const SpanRequest *request, const RecordOptions *options, Error *error)
{
    if (request->file) {
        AUTO_FREE char *real = realpath(request->file, NULL);
        return probe_targets_add(targets, request->file, real ? real : request->file) ||
               fail(error, "cannot read %s: %s", request->file, file_problem(errno));
    }
    if (!options->pids && !options->command.count)
        return fail(error, "with -a, say which binary is meant: --spans /PATH/TO/IT:%s", options->spans);
    probe_targets_find(targets, options);
    return true;
}

/* The stack pointer of a return lets stacks be unwound through the probe. Otherwise a stack would only cost time. */
static void add_event(const char *group, const char *event, bool keeps_registers, Buffer *events)
{
    buffer_printf(events, "%s%s%s%s%s", events->count ? "," : "", group, *group ? ":" : "", event,
                  keeps_registers ? "/call-graph=dwarf,stack-size=8/" : SPAN_EVENT_TERMS);
}

typedef struct {
    SpanSetup *setup;
    bool has_dumps;
    size_t counts[2];
    Buffer events;
} ProbeSetter;

static bool set_probe(ProbeSetter *setter, const ProbeBinary *binary, size_t edge, const ProbeSite *site, Error *error)
{
    UprobeGroup *group = &setter->setup->probes;
    AUTO_BUFFER event = {0};
    AUTO_BUFFER place = {0};
    buffer_add(&event, edge ? SPAN_PROBE_END : SPAN_PROBE_START);
    if (setter->counts[edge]++)
        buffer_printf(&event, "_%zu", setter->counts[edge]);
    buffer_add(&event, site->is_return_probe ? "__return" : "");
    buffer_printf(&place, "%s:%#" PRIx64, binary->path, site->offset);
    if (site->semaphore)
        buffer_printf(&place, "(%#" PRIx64 ")", site->semaphore);
    buffer_add(&place, site->fields);
    add_event(group->name, buffer_string(&event), site->is_return_probe && setter->has_dumps, &setter->events);
    return uprobe_group_add(group, site->is_return_probe, buffer_string(&event), buffer_string(&place)) ||
           fail(error, "the kernel refuses a probe in %s: %s%s", binary->name, strerror(errno),
                site->semaphore && errno == EINVAL ? "; one with a semaphore needs Linux 4.20" : "");
}

static bool set_probes(SpanSetup *setup, const ProbeBinaries *binaries, const RecordOptions *options, Error *error)
{
    AUTO_BUFFER names = {0};
    size_t count = 0;
    vec_foreach (binary, binaries) {
        const size_t own = binary->sites[0].count + binary->sites[1].count;
        if (own)
            buffer_printf(&names, "%s%s", count ? ", " : "", binary->name);
        count += own;
    }
    if (count > MOST_PROBES)
        return fail(error, "that takes %zu probes, and at most %d are set: give a fuller name, with its parameters",
                    count, MOST_PROBES);
    ProbeSetter setter = {setup, .has_dumps = !options->call_graph || starts_with(options->call_graph, "dwarf")};
    bool good = true;
    for (size_t edge = 0; edge < 2; edge++)
        vec_foreach (binary, binaries)
            vec_foreach (site, &binary->sites[edge])
                good = good && set_probe(&setter, binary, edge, site, error);
    setup->events = xstrdup(buffer_string(&setter.events));
    setup->summary = xprintf("set %zu probes in %s, until the recording ends", count, buffer_string(&names));
    vec_free(&setter.events);
    return good;
}

static bool begin_probes(SpanSetup *setup, const RecordOptions *options, const SearchOptions *search, Error *error)
{
    AUTO_FREE char *text = xstrdup(options->spans);
    SpanRequest request;
    ProbeTargets targets = {0};
    const bool good = read_request(text, &request, error) && uprobe_group_open(&setup->probes, error) &&
                      find_targets(&targets, &request, options, error) &&
                      probe_sites_find(&targets.binaries, request.points, search, &targets.strings, error) &&
                      set_probes(setup, &targets.binaries, options, error);
    probe_targets_free(&targets);
    return good || fail(error, "--spans: %s", error->text);
}

bool host_loses_probe_steps(const Host *host)
{
    return starts_with(host->arch, "s390");
}

bool span_setup_begin(SpanSetup *setup, const RecordOptions *options, const Host *host, const SearchOptions *search,
                      Error *error)
{
    if (!options->spans)
        return true;
    const bool needs_probes = spans_need_probes(options->spans, &options->events);
    if (needs_probes && options->events.count && host_loses_probe_steps(host))
        return fail(error,
                    "--spans: on s390x, samples of other events can crash a program that has probes: leave -e out");
    if (needs_probes)
        return begin_probes(setup, options, search, error);
    AUTO_FREE char *start = xstrdup(options->spans);
    const char *names[] = {start, cut_at_dots(start)};
    AUTO_BUFFER events = {0};
    for (size_t i = 0; names[1] && i < ARRAY_LENGTH(names); i++)
        if (!is_listed(&options->events, names[i]))
            add_event("", names[i], false, &events);
    setup->events = events.count ? xstrdup(buffer_string(&events)) : NULL;
    return true;
}

void span_setup_end(SpanSetup *setup)
{
    if (!uprobe_group_close(&setup->probes))
        tell_user("warning: ", "another tool has opened the probes of --spans; they are removed when it closes them");
    free(setup->events);
    free(setup->summary);
    *setup = (SpanSetup){0};
}

void span_setup_report(const RecordOptions *options, const char *path)
{
    if (!path || !options->spans || spans_need_probes(options->spans, &options->events) ||
        (is_of_system_calls(options->spans) && !options->events.count))
        return;
    AUTO_BUFFER line = {0};
    buffer_add(&line, "to see these spans again: cgbrowse --spans");
    add_shell_word(&line, options->spans);
    add_shell_word(&line, path);
    tell_user("", buffer_string(&line));
}
