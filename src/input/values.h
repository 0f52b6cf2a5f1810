/* The kinds of value that options take. On failure, `error` says what was expected. */
#ifndef SHAKEDOWN_INPUT_VALUES_H
#define SHAKEDOWN_INPUT_VALUES_H

#include "internal.h"

bool parse_flag(const char *text, bool *flag, struct text *error);
bool parse_whole(const char *text, int64_t most, int64_t *value, struct text *error);
bool parse_memory(const char *text, struct memory_request *memory, struct text *error);
bool parse_gpu_settings(const char *text, int64_t settings[GPU_SETTING_COUNT], struct text *error);

/* For REAL rows. */
bool parse_time(const char *text, double *seconds, struct text *error);
bool parse_time_or_zero(const char *text, double *seconds, struct text *error);
bool parse_percentage(const char *text, double *fraction, struct text *error);
bool parse_gflops(const char *text, double *gflops, struct text *error);

/* For LIST rows. A size may be 0, and a count may not. */
bool parse_sizes(const char *text, struct list *list, struct text *error);
bool parse_counts(const char *text, struct list *list, struct text *error);
bool parse_backends(const char *text, struct list *list, struct text *error);
bool parse_ceilings(const char *text, struct list *list, struct text *error);
bool parse_vector_isas(const char *text, struct list *list, struct text *error);

/* For STRING rows. */
bool is_file_name(const char *text, struct text *error);
bool is_library_name(const char *text, struct text *error);

/* Which name the first `bytes` of `text` are, in any letter case; or -1. */
int64_t find_name(const char *text, size_t bytes, const char *const *names, int64_t count);

/* The level of that name; ISA_UNKNOWN for "auto", and ISA_COUNT if there is none. */
enum isa find_isa(const char *text, size_t bytes);

#endif
