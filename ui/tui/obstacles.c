#include "ui/tui/obstacles.h"

#include "base/text.h"
#include "model/health/wait_advice.h"
#include "model/profile/events.h"
#include "model/query/keys.h"
#include "model/query/missing_parts.h"
#include "ui/tui/views/views.h"

static bool has_event(const Profile *profile, Derivation derivation, Error *reason)
{
    return profile_event_derived_as(profile, derivation) != NONE ||
           fail(reason, "%s needs more in the recording: %s", derived_event_names[derivation],
                advice_to_record_waits(profile));
}

static bool is_on_function(const App *app, Error *reason)
{
    uint32_t frame = app->view->pointed.frame;
    if (frame == NONE || frame_is_made_up(app->result, frame))
        return fail(reason, "no function is selected");
    return query_rows_are_functions(app_query(app)) || app->view->type->is_aside ||
           fail(reason, "this row is no function: change the kind of rows first");
}

static bool has_other_event(const Result *result)
{
    vec_foreach (event, &result->profile->events)
        if (event->sample_count && event != result_event(result))
            return true;
    return false;
}

static bool is_no_diff(const App *app, Error *reason)
{
    return !app->result->series.is_diff || fail(reason, "a diff compares one event");
}

bool need_is_met(const App *app, Need need, Error *reason)
{
    const Profile *profile = app->analysis->profile;
    switch (need) {
    case NEED_NOTHING:
        break;
    case NEED_FUNCTION:
        return is_on_function(app, reason);
    case NEED_SAMPLES:
        return require_parts(profile, RUN_SINGLE_SAMPLES, reason);
    case NEED_THREADS:
        return require_parts(profile, RUN_THREADS, reason);
    case NEED_TIMES:
        return require_parts(profile, RUN_TIMES, reason);
    case NEED_THREADS_OR_TIMES:
        return require_parts(profile, RUN_THREADS | RUN_TIMES, reason);
    case NEED_DSOS:
        return require_parts(profile, RUN_DSOS, reason);
    case NEED_OTHER_EVENT:
        return is_no_diff(app, reason) && (has_other_event(app->result) || fail(reason, "no other event has samples"));
    case NEED_WAITS:
        return has_event(profile, DERIVED_OFF_CPU, reason);
    case NEED_WAKERS:
        return (app_query(app)->vs_rest || is_no_diff(app, reason)) && has_event(profile, DERIVED_WOKEN_BY, reason);
    case NEED_DIFF:
        return app->result->series.is_diff ||
               fail(reason, "nothing is compared: use `cgbrowse diff`, or set a time range against the rest");
    case NEED_STREAM:
        return app->stream_status ||
               fail(reason, app->is_of_stream ? "the stream has ended" : "only a stream can be paused");
    case NEED_COMMAND:
        return app->options->record.transcript || fail(reason, "only `record` and `top` run a command");
    }
    return true;
}

const ViewType *view_behind_help(const App *app)
{
    const ViewType *type = app->view->type;
    for (size_t entry = app->history.count; type == &help_view;)
        type = entry ? app->history.items[--entry].type : app->main_type;
    return type;
}

bool action_works_in(const ActionInfo *info, const ViewType *type)
{
    return !info->views || list_contains(info->views, type->name);
}

bool action_applies(const App *app, Action action, Error *reason)
{
    const ActionInfo *info = action_info(action);
    if (!need_is_met(app, info->need, reason))
        return false;
    if (action_works_in(info, view_behind_help(app)))
        return true;
    AUTO_FREE char *names = xstrdup(info->views);
    AUTO_BUFFER views = {0};
    for (char *rest = names, *name; (name = strsep(&rest, ","));) {
        buffer_printf(&views, "%s%s (", !views.count ? "" : rest ? ", " : " or ", name);
        config_add_keys(app->config, view_type_named(name)->key, 1, &views);
        buffer_add(&views, ")");
    }
    return fail(reason, "it works in the view %s", buffer_string(&views));
}
