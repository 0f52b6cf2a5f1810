/* The notes on part of a solve. That of a stopped trial gives no rate, which could pass for a
 * score. */
#include "output.h"

#include "base/units.h"
#include "record/ranks.h"

#include <math.h>

struct text clocks_and_power_text(const struct cluster_state *cluster)
{
    struct text line = {""};
    const struct {
        const char *name;
        int digits;
        double clock;
        const char *unit;
        double watts;
    } parts[] = {{"CPUs", 2, cluster->ghz, "GHz", cluster->watts},
                 {"GPUs", 0, cluster->gpu_mhz, "MHz", cluster->gpu_watts}};
    for (int64_t i = 0; i < COUNT_OF(parts); i++) {
        bool has_clock = isfinite(parts[i].clock), has_watts = isfinite(parts[i].watts);
        if (has_clock || has_watts)
            text_append(&line, "%s%s", *line.text ? "; " : "", parts[i].name);
        if (has_clock)
            text_append(&line, " %.*f %s", parts[i].digits, parts[i].clock, parts[i].unit);
        if (has_watts)
            text_append(&line, "%s %.0f W", has_clock ? "," : "", parts[i].watts);
    }
    return line;
}

struct text cluster_state_text(const struct cluster_state *cluster)
{
    struct text line = {""}, readings = clocks_and_power_text(cluster);
    if (*cluster->slowest_host)
        text_append(&line, "; slowest host %s, at %.1f%% of the median", cluster->slowest_host,
                    100 * cluster->slowest_share);
    if (*readings.text)
        text_append(&line, "; %s", readings.text);
    return line;
}

void print_partial_notes(FILE *stream, const struct trial_record *record)
{
    if (!trial_is_partial(record))
        return;
    struct text time = {""};
    if (isfinite(record->partial.seconds))
        text_append(&time, " in %.1f s", record->partial.seconds);
    struct cluster_state cluster = cluster_state_of(record);
    note_printf(stream, "partial, with no score: %.1f%% done%s%s",
                percent_done(record->partial.share_done), time.text,
                cluster_state_text(&cluster).text);
}
