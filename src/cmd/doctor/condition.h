/* What bears on a host's score apart from its hardware: its settings and its load. All of it is
 * plain data. Files are read below `root`: "" for this host. */
#ifndef SHAKEDOWN_CMD_DOCTOR_CONDITION_H
#define SHAKEDOWN_CMD_DOCTOR_CONDITION_H

#include "machine.h"

/* ---- Settings ---- */

enum setting {
    SETTING_DRIVER, /* these three are cpufreq's */
    SETTING_GOVERNOR,
    SETTING_PREFERENCE,
    SETTING_BOOST, /* "on" or "off" */
    SETTING_HUGE_PAGES,
    SETTING_KERNEL,
    SETTING_BIOS,
    SETTING_COUNT
};

enum { SETTING_SIZE = 64 };

struct host_settings {
    char values[SETTING_COUNT][SETTING_SIZE]; /* "" if unknown */
    bool saves_power;  /* one of the CPUs does; cpufreq's values are then the first such CPU's */
    double swap_bytes; /* in use; NaN if unknown */
};

struct host_settings host_settings_read(const char *root, const struct cpu_mask *cpus);

/* ---- Load ---- */

/* Since the host started, summed over some CPUs. All 0 if unknown. */
struct cpu_ticks {
    int cpus;
    int64_t busy, all;
};

struct cpu_ticks cpu_ticks_read(const char *root, const struct cpu_mask *cpus);

/* Pure. How many of the CPUs were busy in between, on average; NaN if unknown. */
double cpus_busy_between(struct cpu_ticks before, struct cpu_ticks after);

#endif
