/* The readers of the options' values. After a failure, `error` says what was expected. */
#ifndef SHAKEDOWN_INPUT_OPTION_VALUES_H
#define SHAKEDOWN_INPUT_OPTION_VALUES_H

#include "internal.h"

bool parse_sizes(const char *text, struct list *list, struct text *error);
bool parse_counts(const char *text, struct list *list, struct text *error);
bool parse_backends(const char *text, struct list *list, struct text *error);
bool parse_precisions(const char *text, struct list *list, struct text *error);
bool parse_ceilings(const char *text, struct list *list, struct text *error);
bool parse_vector_isas(const char *text, struct list *list, struct text *error);

bool parse_flag(const char *text, bool *flag, struct text *error);
bool parse_time(const char *text, double *seconds, struct text *error);
bool parse_time_or_zero(const char *text, double *seconds, struct text *error);
bool parse_percentage(const char *text, double *fraction, struct text *error);
bool parse_efficiency(const char *text, double *fraction, struct text *error);
bool parse_gflops(const char *text, double *gflops, struct text *error);

bool is_file_name(const char *text, struct text *error);
bool is_folder_name(const char *text, struct text *error);
bool is_title(const char *text, struct text *error);
bool is_library_name(const char *text, struct text *error);

/* For the options whose fields have types of their own. */
bool set_memory(const char *text, struct options *options, struct text *error);
bool set_threads(const char *text, struct options *options, struct text *error);
bool set_bind(const char *text, struct options *options, struct text *error);
bool set_gpu_panel(const char *text, struct options *options, struct text *error);
bool set_gpu_transfer(const char *text, struct options *options, struct text *error);
bool set_gpu_settings(const char *text, struct options *options, struct text *error);
bool set_kernel(const char *text, struct options *options, struct text *error);
bool set_isa_hold(const char *text, struct options *options, struct text *error);
bool set_shm(const char *text, struct options *options, struct text *error);
bool set_json_detail(const char *text, struct options *options, struct text *error);
bool set_repeat(const char *text, struct options *options, struct text *error);
bool set_hosts(const char *text, struct options *options, struct text *error);

#endif
