/* The archive's sections of several runs, of other formats than perf.data, of fractions, and of the clock. */
#include "model/profile/archive_coder.h"

#include "base/decimal.h"

static bool has_runs(const Profile *profile)
{
    return profile->runs.count > 1 || profile_run(profile)->format;
}

static void code_run(Coder *coder, Run run, size_t index)
{
    const Profile *profile = coder->profile;
    code_name(coder, &run.name);
    code_origin(coder, &run);
    if (coder->version >= 3) {
        code_string(coder, &run.format);
        BELOW(run.lacks, RUN_ALL + 1);
    } else if (code_number(coder, 0)) {
        run.format = FOLDED_FORMAT;
        run.lacks = profile->sources.count ? RUN_ALL & ~RUN_LINES : RUN_ALL;
    }
    NUMBER(run.lost_records);
    NUMBER(run.lost_samples);
    BELOW(run.session, index + 1);
    require(coder, run.session == index || profile->runs.items[run.session].session == run.session);
    NUMBER(run.start_time);
    NUMBER(run.duration);
    run.time_shift = code_near(coder, run.time_shift, 0);
    run.path = profile_run(profile)->path;
    if (is_read(coder) && index)
        builder_add_run(coder->draft, run);
    else if (is_read(coder))
        builder_describe_first_run(coder->draft, run);
}

/* Version 2 has a guess here at how many more samples a row stands for. */
static void code_unused_counts(Coder *coder)
{
    const Profile *profile = coder->profile;
    for (size_t row = 0; coder->version == 2 && has_row(coder, row, profile->samples.count); row++)
        if (profile->runs.items[profile->threads.items[profile->samples.thread[row]].run].format)
            code_number(coder, 0);
}

static void code_runs(Coder *coder)
{
    const Profile *profile = coder->profile;
    TABLE(&profile->runs, code_run);
    COLUMN(threads, run, profile->runs.count);
    COLUMN(dsos, family, row + 1);
    vec_foreach (dso, &profile->dsos)
        require(coder, profile->dsos.items[dso->family].family == dso->family);
    code_unused_counts(coder);
}

const ArchiveSection runs_section = {3, has_runs, code_runs};

static bool has_fractions(const Profile *profile)
{
    vec_foreach (event, &profile->events)
        if (event->decimals)
            return true;
    return false;
}

static void code_fractions(Coder *coder)
{
    COLUMN(events, decimals, MOST_DECIMALS + 1);
}

const ArchiveSection fractions_section = {4, has_fractions, code_fractions};

static bool has_clock_start(const Profile *profile)
{
    return profile->runs.count == 1 && profile_run(profile)->clock_start;
}

static void code_clock_start(Coder *coder)
{
    Run run = *profile_run(coder->profile);
    NUMBER(run.clock_start);
    require(coder, coder->profile->runs.count == 1);
    if (is_read(coder))
        builder_describe_first_run(coder->draft, run);
}

const ArchiveSection clock_section = {7, has_clock_start, code_clock_start};
