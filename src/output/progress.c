/* Progress through a long trial: about twenty lines, but not too close or too far apart. */
#include "output.h"

#include <inttypes.h>
#include <math.h>

enum { LINES_PER_TRIAL = 20, SHORTEST_GAP_SECONDS = 3, LONGEST_GAP_SECONDS = 600 };

static bool is_due(const struct progress *progress, double seconds, double expected_seconds)
{
    /* The first line comes early however long the trial is: it tells how long that will be. */
    double gap = progress->reported_seconds > 0 ? expected_seconds / LINES_PER_TRIAL : 0;
    gap = fmin(fmax(gap, SHORTEST_GAP_SECONDS), LONGEST_GAP_SECONDS);
    return seconds - progress->reported_seconds >= gap;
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

void print_progress(struct progress *progress, double share_done, double seconds)
{
    if (share_done <= 0 || share_done >= 1 || !is_due(progress, seconds, seconds / share_done))
        return;
    progress->reported_seconds = seconds;
    struct text total = {""};
    if (progress->trials > 0)
        text_append(&total, " of %" PRId64, progress->trials);
    note_printf(progress->stream,
                "progress: trial %" PRId64 "%s, %.1f%% done, %.1f GFLOP/s, about %s left",
                progress->trial, total.text, 100 * share_done,
                share_done * linpack_flops(progress->n) / seconds / 1e9,
                duration_text(seconds / share_done - seconds).text);
}
