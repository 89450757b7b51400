/* The names that HotSpot, OpenJ9 and their agents give to generated code. */
#pragma once

#include "model/names/slice.h"

/* Appends any of their spellings of a method as "java.lang.String.indexOf(int, int)", with the parameters if it has
 * them. False if the text is no method, and then what was appended is of no use. */
bool java_method_name(Slice recorded, Buffer *text);

/* The parts of such a name, from the forms of a class file: java/lang/String or [I, and (IJ)V. */
void java_class_name(Slice internal, Buffer *text);
void java_parameters(Slice descriptor, Buffer *text);

/* HotSpot's one name for all methods that it has not compiled. */
#define JAVA_INTERPRETER "Interpreter"

bool is_java_runtime_code(Slice recorded);
