/* Adds the DSOs, functions, sources, locations and stacks of one profile to another. What both have is kept once. */
#pragma once

#include "model/profile/builder.h"

/* Which of the merged profiles a DSO came from. */
typedef struct {
    uint32_t first_part, last_part;
} PartRange;

/* A bit for each part. Those that share a bit count as one, so less is matched between them. */
typedef uint64_t PartSet;

static inline PartSet part_set_of(uint32_t part)
{
    return (PartSet)1 << part % 64;
}

static inline bool dso_is_a_build(const Dso *dso)
{
    return !dso_is_placeholder(dso) && !dso_holds_generated_code(dso);
}

/* The short paths of scripts and of Java are the same on every host. */
static inline bool source_may_move(const char *path, const Dso *dso)
{
    return *path == '/' || strstr(path, "://") || dso_is_a_build(dso);
}

/* As V8's profiles call one, or its perf maps. */
static inline bool function_is_anonymous(const Function *function)
{
    return strcmp(function->name, "(anonymous)") == 0 || strcmp(function->name, "<anonymous>") == 0;
}

/* Every module of JavaScript starts with such a function, so a sum takes it for no sign that two files are one. */
static inline bool function_is_in_any_script(const Function *function)
{
    return function->static_in && function_is_anonymous(function) && strstr(function->static_in, ":1:");
}

typedef struct {
    Profile *draft;
    uint32_t part_count;
    VEC(PartRange) dso_parts;
    VEC(PartSet) location_parts;
    /* By a hash of their contents. Rows are indexed when the next part comes. */
    Map dsos, functions, locations, sources_by_path, sources_by_dso, sources_by_base_name, functions_by_base_name;
    struct {
        uint32_t dsos, functions, locations, frames, sources;
    } indexed;
} CodeMerge;

/* From a part's ids to those of the sum. */
typedef struct {
    uint32_t *dsos, *stacks;
} CodeIds;

/* What the draft holds is the first part. */
CodeMerge code_merge_start(Profile *draft);
CodeIds code_merge_add(CodeMerge *merge, const Profile *part, bool is_baseline);
void code_merge_free(CodeMerge *merge);
void code_ids_free(CodeIds *ids);
