/* Where systems, toolchains and package managers keep code that is not the user's. */
#pragma once

#include "model/profile/profile.h"

bool source_is_library(const char *path);
/* Has no file, as with Node's own modules. */
bool source_is_built_in(const char *path);
/* `go_root` is where Go's own sources were; empty if the build trimmed its paths, NULL if unknown. */
bool go_source_is_library(const char *path, const char *go_root);
/* An interpreter or a virtual machine is a toolchain only to the generated code that it runs. */
bool dso_is_library(const Dso *dso, bool has_generated_code);
/* For a generated function without a source path, by its package. */
bool generated_function_is_own(const char *name);
bool java_function_is_of_jdk_tool(const char *name);
bool rust_function_is_standard(const char *name);
/* The package of a JIT's method with a dot after it, or its class if it has none, in new memory. NULL if it is no
 * method. */
char *generated_function_package(const char *name);
