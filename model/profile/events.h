/* Choosing among a profile's events. */
#pragma once

#include "model/profile/profile.h"

/* The first that has samples, else 0. */
uint32_t profile_first_event(const Profile *profile);
/* The event that a name picks, the first with samples for NULL; NONE with the list of events if there is none. */
uint32_t profile_find_event(const Profile *profile, const char *name, Error *error);
/* For a profile without any. */
void profile_explain_no_samples(const Profile *profile, Buffer *text);
/* The first with samples, unless it has next to none, the same event on another kind of core has more, or it only
 * counts the switches whose time is known. After `record --waits`, it is that time too. */
uint32_t profile_main_event(const Profile *profile);

extern const char *const derived_event_names[DERIVATIONS];
/* It has no samples of its own. Its name finds wall-time, of which a query then keeps a part. */
#define MEANWHILE_EVENT "meanwhile"
bool profile_has_meanwhile(const Profile *profile);
/* Of `perf record`, for wall-time. */
extern const char *const wait_recording_options;
/* RECORDED for any other name. */
Derivation derivation_named(const char *name);
/* NONE if there is none. */
uint32_t profile_event_derived_as(const Profile *profile, Derivation derivation);
/* NONE unless it has samples. */
uint32_t profile_derived_event(const Profile *profile, Derivation derivation);
/* wall-time, else off-cpu, else NONE. */
uint32_t profile_wait_event(const Profile *profile);

bool event_counts_switches(const Event *event);
bool event_counts_wakings(const Event *event);
/* The same event on two kinds of core. */
bool events_are_twins(const Event *a, const Event *b);
bool events_count_the_same(const Event *a, const Event *b);

/* That of folded text, unless the user names another. */
#define FOLDED_EVENT "folded"
/* The name by which the user says that its values count samples. */
#define SAMPLES_EVENT "samples"
extern const char folded_event_advice[];

/* For inputs that have only the name to go by. */
Unit event_unit_by_name(const char *name);
