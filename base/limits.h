/* The most that input can make us hold or do. docs/limits.md says what happens past each. */
#pragma once

#define LIMIT_STACK_DEPTH 8192
#define LIMIT_INLINE_DEPTH 256
#define LIMIT_NAME_LENGTH 16384
#define LIMIT_EVENTS 4096
#define LIMIT_MAPPINGS 4000000
#define LIMIT_SAMPLES 2000000000
#define LIMIT_HEADER_SECTION (256ULL << 20)
#define LIMIT_INFLATED_SIZE (16ULL << 30)
#define LIMIT_SYMBOL_LIST_SIZE (1ULL << 30)
#define LIMIT_SOURCE_SIZE (64ULL << 20)
#define LIMIT_FUNCTION_SIZE (4ULL << 20)
#define LIMIT_PATTERN_STEPS 200000
#define LIMIT_EXPRESSION_STEPS 1000
