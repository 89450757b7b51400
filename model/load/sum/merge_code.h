/* Adds the DSOs, functions, sources, locations and stacks of one profile to another. What both have is kept once. */
#pragma once

#include "model/profile/builder.h"

/* Which of the merged profiles a DSO came from. */
typedef struct {
    uint32_t first_part, last_part;
} PartRange;

typedef struct {
    Profile *draft;
    uint32_t part_count;
    VEC(PartRange) dso_parts;
    /* By a hash of their contents. Rows are indexed when the next part comes. */
    Map dsos, functions, locations, sources_by_path, sources_by_dso, sources_by_base_name;
    struct {
        uint32_t dsos, functions, locations, sources;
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
