/* Says in one line why nothing can be recorded, and the fix. A complaint is what perf wrote on standard error. */
#pragma once

#include "base/error.h"
#include "ui/record/host.h"
#include "ui/record/record_options.h"

/* As a shell has them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* The file that execvp would run, in new memory; or NULL, with errno as it would set it. */
char *find_program(const char *name);

bool check_perf(Error *error);

/* Looks for the processes and the command. Returns an exit status. */
int check_before_recording(const RecordOptions *options, Error *error);
bool all_processes_have_ended(const RecordOptions *options);
bool any_process_has_ended(const RecordOptions *options);

bool complaint_is_of_permission(const char *complaint);
bool complaint_is_of_buffer(const char *complaint);
bool complaint_is_of_stream(const char *complaint);
bool complaint_is_of_descriptors(const char *complaint);
/* Since version 7, perf goes on without an event that it cannot open. */
bool complaint_is_of_dropped_event(const char *complaint);

/* `status` is as from waitpid. These return false. */
bool fail_as_perf_did(const RecordOptions *options, const Host *host, const char *complaint, int status, Error *error);
bool fail_to_write(const char *path, int number, Error *error);

/* Whether a perf that has not begun to record gave up because a thread or a descendant of -p had ended. */
bool perf_missed_thread(const RecordOptions *options, const char *complaint, int status);
bool fail_to_attach(Error *error);
