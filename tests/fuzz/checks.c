/* What several targets require. */
#include "fuzz.h"
#include "output.h"

#include <limits.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- Text ---- */

void capture_start(struct capture *capture)
{
    capture->stream = open_memstream(&capture->text, &capture->bytes);
    require(capture->stream);
}

char *capture_end(struct capture *capture)
{
    require(fclose(capture->stream) == 0);
    require(strlen(capture->text) == capture->bytes);
    return capture->text;
}

const char *file_of(const char *bytes, size_t size)
{
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    require(ftruncate(file, 0) == 0 && pwrite(file, bytes, size, 0) == (ssize_t)size);
    return path;
}

int64_t count_of(const char *text, const char *part)
{
    int64_t count = 0;
    for (; *text; text++)
        count += *text == *part && starts_with(text, part);
    return count;
}

void check_message(const struct text *message)
{
    require(*message->text);
    for (const char *byte = message->text; *byte; byte++)
        require((unsigned char)*byte >= ' ' && *byte != '\x7f');
}

/* ---- Sweeps ---- */

static void check_list(struct list list, int64_t least, int64_t most)
{
    require(list.count > 0);
    for (int64_t i = 0; i < list.count; i++)
        require(list.values[i] >= least && list.values[i] <= most);
}

static void check_axes(const struct sweep *sweep)
{
    check_list(sweep->sizes, 0, MAX_VALUE);
    check_list(sweep->blocks, 1, MAX_VALUE);
    check_list(sweep->rows, 1, MAX_VALUE);
    check_list(sweep->columns, 1, MAX_VALUE);
    check_list(sweep->pfacts, ORDER_LEFT, ORDER_RIGHT);
    check_list(sweep->rfacts, ORDER_LEFT, ORDER_RIGHT);
    check_list(sweep->nbmins, 1, MAX_VALUE);
    check_list(sweep->ndivs, 2, MAX_VALUE);
    check_list(sweep->broadcasts, BROADCAST_RING, BROADCAST_LONG_MODIFIED);
    check_list(sweep->depths, 0, MAX_VALUE);
    check_list(sweep->backends, BACKEND_AUTO, BACKEND_COUNT - 1);
    require(sweep->rows.count == sweep->columns.count);
    for (int64_t i = 0; i < sweep->rows.count; i++)
        require(sweep->rows.values[i] * sweep->columns.values[i] <= INT_MAX);
}

static int64_t last_of(struct list list)
{
    return list.values[list.count - 1];
}

void check_sweep(const struct sweep *sweep)
{
    check_axes(sweep);
    require(sweep->mapping <= MAP_COLUMN_MAJOR && sweep->swap <= SWAP_MIXED);
    require(sweep->swap_threshold >= 0 && sweep->alignment > 0 && isfinite(sweep->threshold));
    require(sweep_count(sweep) >= 1 && sweep_count(sweep) <= MAX_TRIALS);

    struct trial_spec first = sweep_trial(sweep, 0);
    struct trial_spec last = sweep_trial(sweep, sweep_count(sweep) - 1);
    require(first.n == sweep->sizes.values[0] && last.n == last_of(sweep->sizes));
    require((int64_t)first.p * first.q == sweep->rows.values[0] * sweep->columns.values[0]);
    require(first.q == sweep->columns.values[0] || first.p == sweep->gpu_rows);
    require((int64_t)last.p * last.q == last_of(sweep->rows) * last_of(sweep->columns));
    require(last.q == last_of(sweep->columns) || last.p == sweep->gpu_rows);
    require(first.ceiling == last.ceiling);

    struct capture echo, notes;
    capture_start(&echo);
    print_opening(echo.stream, sweep);
    free(capture_end(&echo));
    capture_start(&notes);
    print_planned_output(notes.stream, sweep);
    print_planned_trial(notes.stream, 1, &last, (struct trial_memory){0});
    require(count_of(capture_end(&notes), "\n") == 2 && count_of(notes.text, "\n# ") == 1);
    free(notes.text);
}
