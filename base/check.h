/* For what only a mistake of ours can make false. It is checked in every build, as stopping beats a wrong number. */
#pragma once

#define CHECK(condition) (__builtin_expect(!!(condition), 1) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))

_Noreturn void check_failed(const char *condition, const char *file, int line);
