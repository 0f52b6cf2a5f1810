/* A watch on each thread of a team, and the host's sensors on its leader. */
#include "monitor.h"

#include "comm.h"
#include "core.h"
#include "sensors.h"

#include <math.h>
#include <stdlib.h>

struct station {
    struct monitor_hook watcher; /* first, so that a visit finds the rest */
    struct sensors *sensors;     /* NULL, except on one leader of each host */
    double sensors_began, sensors_due;
    struct core core;
};

struct monitor {
    struct team *team;
    struct monitor_request request;
    struct events events;
    struct station *stations; /* by thread */
    struct observation *seen; /* by thread */
    double steal_before[MAX_CPUS], steal_after[MAX_CPUS];
    double flops, flops_at;
    struct series gflops;
};

/* ---- During the solve ---- */

/* Some drivers interrupt another core for a reading, and some are slow. */
static double poll_sensors(struct station *station, double now)
{
    const double shortest_period = 0.25, longest_period = 5, allowed_share = 0.0005;
    sensors_poll(station->sensors, now - station->sensors_began);
    double after = clock_seconds();
    station->sensors_due =
        after + fmin(fmax((after - now) / allowed_share, shortest_period), longest_period);
    return after;
}

static double visit(struct monitor_hook *watcher, double now, double update_seconds)
{
    struct station *station = (struct station *)watcher;
    now = core_visit(&station->core, now, update_seconds);
    if (station->sensors && now >= station->sensors_due && !station->core.window.open) {
        double after = poll_sensors(station, now);
        station->core.cost_seconds += after - now;
        now = after;
    }
    watcher->due = core_due(&station->core);
    return now;
}

static void add_rate(struct monitor *monitor, double flops, double at)
{
    if (at <= monitor->flops_at)
        return;
    series_cover(&monitor->gflops, monitor->flops_at, at,
                 1e-9 * (flops - monitor->flops) / (at - monitor->flops_at));
    monitor->flops = flops;
    monitor->flops_at = at;
}

void monitor_progress(struct monitor *monitor, double flops)
{
    struct core *leader = &monitor->stations[0].core;
    double now = clock_seconds();
    add_rate(monitor, flops, now - leader->began);
    leader->cost_seconds += clock_seconds() - now;
}

/* ---- Before it ---- */

static void open_station(void *context, int thread)
{
    struct monitor *monitor = context;
    core_open(&monitor->stations[thread].core, &monitor->events, monitor->request.offloaded);
}

struct monitor *monitor_open(struct team *team, struct monitor_request request)
{
    struct monitor *monitor = allocate(1, sizeof *monitor);
    monitor->team = team;
    monitor->request = request;
    monitor->events = events_of_this_processor();
    monitor->stations = allocate(team_size(team), sizeof *monitor->stations);
    team_parallel(team, team_size(team), open_station, monitor);
    if (request.sensor_root)
        monitor->stations[0].sensors = sensors_open(request.sensor_root);
    steal_seconds_read("", MAX_CPUS, monitor->steal_before);
    series_cover(&monitor->gflops, 0, 0, 0); /* so that the solve does not wait for its code */
    return monitor;
}

static void take_station(struct monitor *monitor, int thread)
{
    struct station *station = &monitor->stations[thread];
    core_begin(&station->core);
    station->watcher = (struct monitor_hook){core_due(&station->core), visit};
    team_set_monitor(monitor->team, thread, &station->watcher);
}

/* The leader is not watched yet, as it may sleep in the barrier. */
static void get_ready(void *context, int thread)
{
    struct monitor *monitor = context;
    struct station *station = &monitor->stations[thread];
    if (thread > 0) {
        take_station(monitor, thread);
    } else if (station->sensors) {
        station->sensors_began = clock_seconds();
        poll_sensors(station, station->sensors_began);
    }
}

void monitor_ready(struct monitor *monitor)
{
    team_parallel(monitor->team, team_size(monitor->team), get_ready, monitor);
}

void monitor_start(struct monitor *monitor)
{
    take_station(monitor, 0);
}

/* ---- After it ---- */

static void leave_station(void *context, int thread)
{
    struct monitor *monitor = context;
    team_set_monitor(monitor->team, thread, NULL);
    core_end(&monitor->stations[thread].core);
}

void monitor_stop(struct monitor *monitor)
{
    team_parallel(monitor->team, team_size(monitor->team), leave_station, monitor);
}

static double steal_seconds(const struct monitor *monitor, const struct core *core)
{
    int cpu = core->cpu;
    bool known = cpu >= 0 && cpu < MAX_CPUS && cpu == core->other_cpu;
    double seconds = known ? monitor->steal_after[cpu] - monitor->steal_before[cpu] : NAN;
    return seconds >= 0 ? seconds : NAN;
}

void monitor_record(struct monitor *monitor, struct trial_record *trial, struct rank_record *mine)
{
    struct station *leader = &monitor->stations[0];
    struct timeline *timeline = &trial->timeline;
    *timeline = timeline_for(trial->seconds);
    mine->sensors = sensor_record_blank();
    if (leader->sensors) {
        poll_sensors(leader, clock_seconds());
        mine->sensors = sensors_close(leader->sensors, timeline);
    }
    add_rate(monitor, linpack_flops(trial->spec.n), trial->seconds);
    series_read(&monitor->gflops, timeline, timeline->gflops);

    int threads = team_size(monitor->team);
    steal_seconds_read("", MAX_CPUS, monitor->steal_after);
    monitor->seen = allocate(threads, sizeof *monitor->seen);
    for (int thread = 0; thread < threads; thread++) {
        const struct core *core = &monitor->stations[thread].core;
        monitor->seen[thread] = core_read(core, monitor->request.rank, timeline, trial->seconds);
        monitor->seen[thread].jitter.steal_seconds = steal_seconds(monitor, core);
    }
    mine->observed = observations_merge(monitor->seen, threads);
}

static void gather_cores(const struct monitor *monitor, struct trial_record *trial, MPI_Comm comm)
{
    int64_t places = (int64_t)trial->spec.p * trial->spec.q * trial->threads;
    if (places > MAX_CORES_LISTED)
        return;
    struct observation *mine = allocate(trial->threads, sizeof *mine);
    for (int thread = 0; thread < trial->threads; thread++)
        mine[thread] =
            thread < team_size(monitor->team) ? monitor->seen[thread] : observation_blank();
    if (trial->ranks)
        trial->cores = allocate(places, sizeof *trial->cores);
    comm_gather(mine, trial->threads * (int)sizeof *mine, trial->cores, 0, comm);
    free(mine);
}

static void merge_ranks(struct trial_record *trial)
{
    struct observation *parts = allocate(trial->rank_count, sizeof *parts);
    for (int rank = 0; rank < trial->rank_count; rank++)
        parts[rank] = trial->ranks[rank].observed;
    trial->observed = observations_merge(parts, trial->rank_count);
    trial->sensors = sensors_merge(trial->ranks, trial->rank_count);
    free(parts);
}

void monitor_close(struct monitor *monitor, struct trial_record *trial, MPI_Comm comm)
{
    gather_cores(monitor, trial, comm);
    if (trial->ranks)
        merge_ranks(trial);
    free(monitor->seen);
    free(monitor->stations);
    free(monitor);
}
