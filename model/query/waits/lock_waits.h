/* Tells a wait for a lock from a wait for work, by the names on its stack. */
#pragma once

#include "model/profile/profile.h"

/* Python, and a JVM's interpreter, wait for both in the same native functions. */
typedef enum { NO_LOCK, PERHAPS_LOCK, LOCK } LockWait;

LockWait lock_wait_of(const Profile *profile, const Stack *stack);
