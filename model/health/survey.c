#include "model/health/survey.h"

#include "base/text.h"
#include "model/health/fp_chains.h"
#include "model/names/java_name.h"

/* During exec the user registers are still those of the old program, whose mappings are gone. */
static bool is_in_exec(const Profile *profile, const Stack *stack, uint32_t first_user)
{
    for (uint32_t depth = 0; depth < first_user; depth++)
        if (stack_location(profile, stack, depth)->symbol &&
            strstr(stack_location(profile, stack, depth)->symbol, "execve"))
            return true;
    return false;
}

static void survey_chain(Survey *survey, const Stack *stack, uint32_t first_user, uint64_t weight)
{
    uint32_t stop = chain_early_stop(survey->profile, chain_limit(survey->event), stack);
    survey->with_user_callers += stack->depth > first_user + 1 ? weight : 0;
    survey->full_chains += stack->depth >= chain_limit(survey->event) ? weight : 0;
    if (stop != NONE)
        survey->dsos[stack_location(survey->profile, stack, stop)->dso].early_stops += weight;
}

/* All that the loop over a stack needs of a location, in little enough room to stay in the cache. */
typedef struct {
    uint32_t dso;
    bool is_unnamed, is_generated, is_interpreter;
} Site;

static Site site_of(const Profile *profile, const Location *location)
{
    return (Site){location->dso, !location->symbol, dso_holds_generated_code(&profile->dsos.items[location->dso]),
                  text_equal(location->symbol, JAVA_INTERPRETER) ||
                      text_equal(location->symbol, "Builtins_InterpreterEntryTrampoline")};
}

static bool is_interpreted(const Site *sites, const uint32_t *locations, uint32_t depth)
{
    while (depth--)
        if (sites[locations[depth]].is_interpreter || sites[locations[depth]].is_generated)
            return sites[locations[depth]].is_interpreter;
    return false;
}

static void survey_path(Survey *survey, const Site *sites, uint32_t index, StackReader *reader)
{
    const Profile *profile = survey->profile;
    const Stack *stack = path_stack(survey->result, index);
    uint64_t weight = path_weight(survey->result, index);
    stack_reader_move(reader, stack);
    const uint32_t *leaf = reader->locations + stack->depth - 1;
    uint32_t first_user = first_user_depth(profile, stack);
    bool is_unmapped = false, lacks_lines = false;
    for (uint32_t depth = 0, end; depth < stack->depth; depth = end) {
        uint32_t id = sites[*(leaf - depth)].dso, unnamed = 0;
        for (end = depth; end < stack->depth && sites[*(leaf - end)].dso == id; end++)
            unnamed += sites[*(leaf - end)].is_unnamed;
        DsoWeights *dso = &survey->dsos[id];
        dso->anywhere += dso->last_path == index + 1 ? 0 : weight;
        dso->last_path = index + 1;
        dso->unnamed += unnamed * weight;
        lacks_lines |= dso_lacks_debug_info(&profile->dsos.items[id]);
        /* The kernel follows a frame pointer wherever it leads, so user chains often end in rubbish. */
        is_unmapped |= dso_is_unmapped(&profile->dsos.items[id]) && (stack->end != END_RECORDED || depth <= first_user);
    }
    *(is_unmapped && is_in_exec(profile, stack, first_user) ? &survey->in_exec : &survey->unmapped) +=
        is_unmapped ? weight : 0;
    survey->in_guests += dso_kind_is_guest(stack_dso(profile, stack, 0)->kind) ? weight : 0;
    survey->without_debug_info += lacks_lines ? weight : 0;
    survey->interpreted += is_interpreted(sites, reader->locations, stack->depth) ? weight : 0;
    survey->with_user_frames += first_user < stack->depth ? weight : 0;

    const Location *last = &profile->locations.items[*reader->locations];
    DsoWeights *stopper = &survey->dsos[last->dso];
    survey->ends[stack->end] += weight;
    stopper->ends[stack->end] += weight;
    const uint32_t group = survey->result->paths.items[index].group;
    if (weight > stopper->last_weights[stack->end] ||
        (weight == stopper->last_weights[stack->end] && group >= stopper->last_groups[stack->end])) {
        stopper->last_groups[stack->end] = group;
        stopper->last_weights[stack->end] = weight;
        stopper->last_functions[stack->end] = frame_function(profile, location_plain_frame(last))->name;
    }
    if (survey->event->call_graph == CALL_GRAPH_FP)
        survey_chain(survey, stack, first_user, weight);
}

Survey survey_stacks(const Result *result)
{
    const Profile *profile = result->profile;
    Survey survey = {result, profile, result_event(result), .dsos = xcalloc(profile->dsos.count, sizeof(DsoWeights))};
    const Side side = profile_side(profile, false);
    vec_foreach (run, &side) {
        survey.is_s390x |= text_equal(run->arch, "s390x");
        survey.go_keeps_frame_pointers |= text_equal(run->arch, "x86_64") || text_equal(run->arch, "aarch64");
        survey.can_unwind |= run->can_unwind;
    }
    AUTO_FREE Site *sites = xcalloc(profile->locations.count, sizeof *sites);
    vec_foreach (location, &profile->locations) {
        sites[location - profile->locations.items] = site_of(profile, location);
        const char *symbol = location->symbol ? location->symbol : "";
        survey.runs_python |= starts_with(symbol, "py::");
        survey.dsos[location->dso].is_go |=
            starts_with(symbol, "runtime.") || text_equal(symbol, "gogo") || starts_with(symbol, "time.now");
    }
    vec_foreach (dso, &profile->dsos) {
        survey.runs_hotspot |= starts_with(dso->name, "libjvm.so");
        survey.runs_openj9 |= starts_with(dso->name, "libj9");
    }
    StackReader reader = {0};
    foreach_path (path, result)
        survey_path(&survey, sites, path, &reader);
    return survey;
}
