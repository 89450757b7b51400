/* The lines that `perf script` prints. Its -F option can leave out any part. Private to readers/perf_script/. */
#pragma once

#include "model/profile/samples.h"

/* The number of spaces and tabs that it starts with. */
size_t indent_of(const char *line);

/* "comm pid/tid [cpu] time: period event: details". The strings lie in the line. */
typedef struct {
    const char *comm, *event; /* NULL if they are left out */
    char *details;            /* a tracepoint's fields */
    char *frame;              /* the only one of a sample without a stack, or NULL */
    int32_t pid, tid;
    uint64_t time, period;
    uint16_t cpu;
    bool has_thread, has_time, has_period;
} Heading;

/* Only a line with a time, an event or its own frame is sure to be a heading. If it is one, it is cut up. */
bool heading_parse(char *line, Heading *heading);
/* For a line without any, which is known by the frames that follow it. */
void heading_parse_bare(char *line, Heading *heading);

/* "address symbol+0xoffset (DSO)" */
typedef struct {
    uint64_t address, offset;
    const char *symbol, *dso; /* NULL if they are unknown or left out */
    bool is_whole;            /* it ends in its DSO or in a mark */
    bool is_inlined, is_inferred;
} FrameLine;

/* Whether it is indented and starts with an address. */
bool starts_like_frame(const char *line);
/* Cuts up a line that does. */
FrameLine frame_line_parse(char *line);
/* Whether that address is padded as perf does it, which no command's name is. */
bool starts_with_padded_address(const char *line);

/* What --srcline or -F +srcline prints below a frame: "  file:line", or something else if it does not know. */
typedef struct {
    const char *file; /* or NULL */
    uint32_t number;
    bool is_inlined;
} SrclineLine;

/* What -F can add below a sample, which is not read: source code, instructions, registers, branches or a metric. */
bool is_appendix(const char *line);

bool starts_like_srcline(const char *line);
SrclineLine srcline_parse(char *line);
