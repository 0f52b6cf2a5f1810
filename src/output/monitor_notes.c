/* The notes on a trial's clock, jitter and sensors. */
#include "internal.h"

#include <math.h>

static void add_place(struct text *line, const struct trial_record *record, struct cpu_location at)
{
    text_append(line, " on %s", record->ranks[at.rank].host);
    if (at.cpu >= 0)
        text_append(line, " CPU %d", at.cpu);
    else
        text_append(line, " rank %d", at.rank);
}

static void note_clock(FILE *stream, const struct trial_record *record)
{
    const struct clock_record *clock = &record->observed.clock;
    if (clock->method == CLOCK_UNMEASURED) {
        note_printf(stream, "CPU clock: unknown");
        return;
    }
    struct text line = text_printf("CPU clock, %s: median %.2f GHz, lowest %.2f",
                                   clock->method == CLOCK_BY_CYCLES ? "by cycle counter"
                                                                    : "estimated by add chain",
                                   clock->ghz, clock->lowest_ghz);
    add_place(&line, record, clock->lowest_at);
    const double *shares = clock->licence_shares;
    if (!isnan(shares[0]))
        text_append(&line, "; cycles at licence 0, 1 and 2: %.1f%%, %.1f%%, %.1f%%",
                    100 * shares[0], 100 * shares[1], 100 * shares[2]);
    note_printf(stream, "%s", line.text);
}

static void note_jitter(FILE *stream, const struct trial_record *record)
{
    const struct jitter_record *jitter = &record->observed.jitter;
    const struct interruptions *lost = &jitter->off_cpu;
    if (isnan(lost->count)) {
        note_printf(stream, "jitter: unknown");
        return;
    }
    struct text line = text_printf("jitter, by CPU time: %.0f interruption%s", lost->count,
                                   plural((int64_t)lost->count));
    if (lost->count > 0) {
        text_append(&line, ", longest %.2f ms, %.3f%% of the time; worst %.3f%%",
                    1e3 * lost->longest_seconds, 100 * lost->share, 100 * jitter->worst_share);
        add_place(&line, record, jitter->worst_at);
    }
    note_printf(stream, "%s", line.text);
}

static void note_sensors(FILE *stream, const struct sensor_record *sensors)
{
    const struct {
        double value;
        const char *before, *after;
    } parts[] = {
        {sensors->watts, "",
         isnan(sensors->memory_watts) ? " W in processors" : " W in processors and memory"},
        {sensors->celsius, "hottest ", " C"},
        {sensors->core_throttles, "core throttles ", ""},
        {sensors->package_throttles, "package throttles ", ""}};
    struct text line = {""};
    for (int64_t i = 0; i < COUNT_OF(parts); i++)
        if (!isnan(parts[i].value))
            text_append(&line, "%s%s%.0f%s", *line.text ? ", " : "", parts[i].before,
                        parts[i].value, parts[i].after);
    if (*line.text)
        note_printf(stream, "sensors: %s", line.text);
}

void note_monitoring(FILE *stream, const struct trial_record *record)
{
    if (record->observed.cores == 0)
        return;
    note_clock(stream, record);
    note_jitter(stream, record);
    note_sensors(stream, &record->sensors);
}
