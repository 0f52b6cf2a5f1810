/* Progress through a long trial: a record for each report, and a line for about twenty of them. */
#include "output.h"

#include "base/units.h"
#include "output/fields.h"

#include <inttypes.h>
#include <time.h>

enum { LINES_PER_TRIAL = 20, LONGEST_GAP_SECONDS = 600 };

/* The first line comes early however long the trial is: it tells how long that will be. The next
 * ones soon correct it, since the first panel and the first messages weigh on its rate. Reports are
 * not evenly spaced, so one that is almost due will do. */
static bool is_due(const struct progress *progress, const struct trial_progress *report)
{
    const double almost = 0.9;
    double gap = fmin(fmin(report->projected_seconds / LINES_PER_TRIAL, LONGEST_GAP_SECONDS),
                      3 * progress->reported_seconds);
    return isfinite(report->projected_seconds) &&
           report->seconds - progress->reported_seconds >= almost * gap;
}

static struct text duration_text(double seconds)
{
    double minutes = round(seconds / 60);
    if (seconds < 120)
        return text_printf("%.0f s", ceil(seconds));
    if (minutes < 60)
        return text_printf("%.0f min", minutes);
    return text_printf("%.0f h %.0f min", floor(minutes / 60), fmod(minutes, 60));
}

static struct text time_of_day(int64_t epoch_seconds)
{
    struct text text = {""};
    struct tm local;
    if (localtime_r(&(time_t){epoch_seconds}, &local))
        strftime(text.text, sizeof text.text, "%H:%M:%S %Z", &local);
    return text;
}

void print_progress(struct progress *progress, const struct trial_progress *report)
{
    if (!is_due(progress, report))
        return;
    progress->reported_seconds = report->seconds;
    struct text total = {""}, mixed = {""};
    if (progress->trials > 0)
        text_append(&total, " of %" PRId64, progress->trials);
    if (is_mixed(report->spec.precision))
        text_append(&mixed, "; precision %s, projected without the refinement",
                    precision_names[report->spec.precision]);
    note_printf(progress->stream,
                "progress: trial %" PRId64 "%s, %.1f%% done, %.1f GFLOP/s, about %s left; at %s, "
                "recently %.1f, projected %.1f%s%s",
                progress->trial, total.text, percent_done(report->share_done),
                mean_gflops_of(report),
                duration_text(report->projected_seconds - report->seconds).text,
                time_of_day(report->time).text, report->recent_gflops, projected_gflops_of(report),
                cluster_state_text(&report->cluster).text, mixed.text);
}

char *progress_json_line(const struct trial_progress *report)
{
    const struct cluster_state *cluster = &report->cluster;
    json_t *object = spec_json("trial_progress", &report->spec);
    set_field(object, "started", timestamp_json(report->started));
    set_field(object, "time", timestamp_json(report->time));
    set_field(object, "seconds", number_json(report->seconds));
    set_field(object, "share_done", number_json(report->share_done));
    set_field(object, "mean_gflops", number_json(mean_gflops_of(report)));
    set_field(object, "recent_gflops", number_json(report->recent_gflops));
    set_field(object, "projected_gflops", number_json(projected_gflops_of(report)));
    set_field(object, "projected_seconds", number_json(report->projected_seconds));
    set_field(object, "slowest_host", text_or_null(cluster->slowest_host));
    set_field(object, "slowest_share", number_json(cluster->slowest_share));
    set_field(object, "ghz", number_json(cluster->ghz));
    set_field(object, "watts", number_json(cluster->watts));
    set_field(object, "gpu_mhz", number_json(cluster->gpu_mhz));
    set_field(object, "gpu_watts", number_json(cluster->gpu_watts));
    return record_line(object);
}
