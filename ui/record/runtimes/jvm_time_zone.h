/* A JVM settles its default time zone when that is first used, and starting JFR uses it. So JFR must not start before a
 * program that sets the property user.timezone has done so. */
#pragma once

#include "ui/record/runtimes/hotspot.h"

/* By the classes and the other files that its command line leads to. */
bool jvm_may_set_time_zone(const Hotspot *jvm);

/* It stops the JVM while that goes through its heap. */
bool jvm_has_time_zone(const Hotspot *jvm);
