/* The kinds of value that options take. On failure, `error` says what was expected. */
#ifndef SHAKEDOWN_PLAN_VALUES_H
#define SHAKEDOWN_PLAN_VALUES_H

#include "internal.h"

bool parse_whole(const char *text, int64_t most, int64_t *value, struct error *error);
bool parse_wholes(const char *text, int64_t least, struct list *list, struct error *error);
bool parse_flag(const char *text, bool *flag, struct error *error);
bool parse_memory(const char *text, struct memory_request *memory, struct error *error);
bool parse_time(const char *text, bool may_be_zero, double *seconds, struct error *error);
bool parse_percentage(const char *text, double *fraction, struct error *error);
bool parse_gflops(const char *text, double *gflops, struct error *error);
bool parse_gpu_settings(const char *text, int64_t settings[GPU_SETTING_COUNT], struct error *error);
bool parse_names(const char *text, int64_t (*find)(const char *, size_t), struct list *list);

/* Which name the first `bytes` of `text` are, in any letter case; or -1. */
int64_t find_name(const char *text, size_t bytes, const char *const *names, int64_t count);
int64_t find_vector_isa(const char *text, size_t bytes);
int64_t find_ceiling(const char *text, size_t bytes);
int64_t find_backend(const char *text, size_t bytes);

/* Likewise, but ISA_UNKNOWN for "auto", and ISA_COUNT for none. */
enum isa find_isa(const char *text, size_t bytes);

#endif
