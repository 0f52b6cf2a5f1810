/* A check, every millisecond, finds the time that the thread has been kept off its CPU. A sample,
 * every ten, measures the peak and the clock, and looks for the gaps that the kernel does not
 * account for. */
#include "core.h"

#include "probe.h"

#include <math.h>
#include <sched.h>
#include <sys/resource.h>

/* The period is not a multiple of the timer tick. If it were, the samples would always meet the
 * tick or always miss it. */
static const double check_period_seconds = 1.047e-3;
static const double sample_period_seconds = 10e-3;

/* A shorter solve could not afford a check, and has only the one that follows it. */
static const double first_check_seconds = 3e-3;

/* A sample waits until its usual cost would leave the monitor within this share of the time. */
static const double allowed_share = 0.004, sample_cost_seconds = 30e-6;

/* ---- Checks ---- */

static double involuntary_switches(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? (double)usage.ru_nivcsw : NAN;
}

/* All threads of a host fall due together, so a group of threads with frequent barriers is held up
 * once, and not once for each of them. Where checks are slow they come less often, to leave time
 * for samples. */
static void schedule_check(struct core *core, double now)
{
    const double longest_period_seconds = 20e-3, share_for_checks = 0.0015;
    double affordable = core->began + core->check_cost_seconds / share_for_checks;
    double earliest = fmin(fmax(now, affordable), now + longest_period_seconds);
    core->check_due = (floor(earliest / check_period_seconds) + 1) * check_period_seconds;
}

/* The time off the CPU since the last check. */
static double seconds_off_cpu(const struct core *core, double now, double cpu_seconds)
{
    /* A shorter time could be the skew between the two readings, or NTP steering one clock. */
    const double shortest_seconds = 10e-6, steering = 1e-3;
    double watched = now - core->checked;
    double lost = watched - (cpu_seconds - core->checked_cpu_seconds);
    return core->has_cpu_time && lost > shortest_seconds + steering * watched ? lost : 0;
}

/* Whether the thread has been interrupted since the last check. */
static bool check(struct core *core, double now)
{
    double cpu_seconds = thread_cpu_seconds(), lost = seconds_off_cpu(core, now, cpu_seconds);
    interruptions_add(&core->off_cpu, now - core->checked, lost);
    core->checked = now;
    core->checked_cpu_seconds = cpu_seconds;
    visited_cpus_add(&core->visited, sched_getcpu());
    return lost > 0;
}

/* ---- Samples ---- */

static void keep_sample(struct core *core, enum clock_method method, double now, double ghz)
{
    if (clock_samples_add(&core->clock, now - core->began, ghz))
        core->method = method;
}

/* A sample follows only a piece of the update, whose frequency licence still holds. A sample
 * anywhere else would show the clock of a core that waits, and might keep a panel waiting. */
static bool sample_is_due(const struct core *core, double now, double update_seconds)
{
    return (update_seconds > 0 || core->offloaded) && now >= core->sample_due &&
           core->cost_seconds + sample_cost_seconds <= allowed_share * (now - core->began);
}

/* A gap that the next check will find is left to it: one time slice would outweigh all samples. */
static void sample_gaps(struct core *core)
{
    struct interruptions more = core->gaps;
    probe_gaps(&more);
    if (more.count == core->gaps.count ||
        seconds_off_cpu(core, clock_seconds(), thread_cpu_seconds()) == 0)
        core->gaps = more;
}

/* The peak comes first, while the clock is still the update's. After a shorter piece than this, the
 * vector units may still be waking up. */
static void sample(struct core *core, double now, double update_seconds)
{
    const double warm_seconds = 50e-6;
    if (core->peak_kernel && update_seconds >= warm_seconds)
        peak_samples_add(&core->peak, now - core->began, probe_gflops(core->peak_kernel));
    bool counted = core->cycle_counter != NO_COUNTER;
    if (!counted)
        keep_sample(core, CLOCK_BY_ADD_CHAIN, now, probe_ghz());
    sample_gaps(core);
    if (counted) {
        struct count count = counter_read(core->cycle_counter);
        core->window = (struct cycle_window){true, clock_seconds(), 0, count};
    }
    core->sample_due = now + sample_period_seconds;
}

/* Whether the window is long enough to be read. One with a wait in it is given up, since the
 * kernel's part of a wait may not be counted. */
static bool window_is_full(struct cycle_window *window, double now, double update_seconds)
{
    const double full_seconds = 200e-6, slack_seconds = 10e-6, slack_share = 0.05;
    window->update_seconds += update_seconds;
    double other_seconds = now - window->since - window->update_seconds;
    window->open = other_seconds <= slack_seconds + slack_share * window->update_seconds;
    return window->open && window->update_seconds >= full_seconds;
}

/* ---- The watch ---- */

/* A hypervisor may offer a counter that stays at 0, and a hybrid processor one for other cores. */
static int open_cycle_counter(struct event event)
{
    int counter = counter_open(event);
    struct count before = counter_read(counter);
    if (count_rate(before, counter_read(counter)) > 0)
        return counter;
    counter_close(counter);
    return NO_COUNTER;
}

void core_open(struct core *core, const struct events *events, bool offloaded,
               const struct kernel *peak_kernel)
{
    memset(core, 0, sizeof *core); /* so that no page of it is first touched in the solve */
    core->offloaded = offloaded;
    core->peak_kernel = peak_kernel;
    core->has_cpu_time = thread_cpu_is_exact();
    core->cycle_counter = offloaded ? NO_COUNTER : open_cycle_counter(events->cycles);
    for (int level = 0; level < LICENCE_LEVELS; level++)
        core->licence_counters[level] =
            events->has_licences ? counter_open(events->licences[level]) : NO_COUNTER;
}

void core_begin(struct core *core)
{
    for (int level = 0; level < LICENCE_LEVELS; level++)
        core->licences_before[level] = counter_read(core->licence_counters[level]);
    core->context_switches = -involuntary_switches();
    core->visited = (struct visited_cpus){1, {sched_getcpu()}};
    core->began = core->checked = clock_seconds();
    core->checked_cpu_seconds = thread_cpu_seconds();
    schedule_check(core, core->began + first_check_seconds);
}

double core_poll(struct core *core, double now, double update_seconds)
{
    const double suspect_seconds = 50e-6;
    bool full = core->window.open && window_is_full(&core->window, now, update_seconds);
    if (!full && now < core->check_due)
        return now;

    double counted_ghz =
        full ? 1e-9 * count_rate(core->window.count, counter_read(core->cycle_counter)) : NAN;
    bool interrupted = check(core, now);
    if (full && !interrupted)
        keep_sample(core, CLOCK_BY_CYCLES, now, counted_ghz);
    if (full || interrupted)
        core->window.open = false;
    bool samples = sample_is_due(core, now, update_seconds);
    if (samples)
        sample(core, now, update_seconds);

    /* Time that another process took during this call is jitter, and not the monitor's cost. */
    double after = clock_seconds(), cost = after - now;
    if (cost > suspect_seconds && core->has_cpu_time)
        cost = fmin(cost, thread_cpu_seconds() - core->checked_cpu_seconds);
    core->cost_seconds += cost;
    core->check_cost_seconds += samples || full ? 0 : cost;
    schedule_check(core, after);
    return after;
}

double core_due(const struct core *core)
{
    return core->window.open ? 0 : core->check_due;
}

void core_end(struct core *core)
{
    enum { LAST_TRIES = 5 };
    double now = clock_seconds();
    check(core, now);
    core->context_switches += involuntary_switches();

    /* A solve of a few milliseconds cannot afford a sample, so it gets one straight after. */
    for (int try = 0; try < LAST_TRIES && core->clock.count == 0; try++)
        keep_sample(core, CLOCK_BY_ADD_CHAIN, now, probe_ghz());

    for (int level = 0; level < LICENCE_LEVELS; level++) {
        core->licence_rates[level] =
            count_rate(core->licences_before[level], counter_read(core->licence_counters[level]));
        counter_close(core->licence_counters[level]);
    }
    counter_close(core->cycle_counter);
}

struct observation core_read(const struct core *core, int rank, const struct timeline *timeline,
                             double seconds)
{
    struct observation seen = observation_blank();
    seen.cores = 1;
    seen.cost_share = seconds > 0 ? core->cost_seconds / seconds : NAN;
    seen.sustained_peak_gflops = peak_samples_mean(&core->peak, seconds);
    int cpu = visited_cpus_home("", &core->visited);
    seen.clock.lowest_at = seen.jitter.worst_at = (struct cpu_location){rank, cpu};

    seen.clock.method = core->method;
    clock_samples_read(&core->clock, timeline, &seen.clock);
    double all_levels = 0;
    for (int level = 0; level < LICENCE_LEVELS; level++)
        all_levels += core->licence_rates[level];
    for (int level = 0; level < LICENCE_LEVELS && all_levels > 0; level++)
        seen.clock.licence_shares[level] = core->licence_rates[level] / all_levels;

    if (core->has_cpu_time)
        seen.jitter.off_cpu = core->off_cpu;
    if (core->gaps.watched_seconds > 0)
        seen.jitter.gaps = core->gaps;
    seen.jitter.worst_share = seen.jitter.off_cpu.share;
    seen.jitter.context_switches = core->context_switches;
    return seen;
}
