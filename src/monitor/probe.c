#include "probe.h"

#include <math.h>
#include <time.h>

double agreed_ghz(double cycles, double first_seconds, double second_seconds)
{
    const double tolerance = 0.015;
    double seconds = (first_seconds + second_seconds) / 2;
    bool agree = seconds > 0 && fabs(first_seconds - second_seconds) <= tolerance * seconds;
    return agree ? 1e-9 * cycles / seconds : NAN;
}

#ifdef __x86_64__

enum { ADDS_PER_ROUND = 64, SHORT_ROUNDS = 4, LONG_ROUNDS = 260 };

/* It adds a register to a register, since Golden Cove folds additions of constants. The loop is in
 * assembly too, so that it is the same whatever the compiler's options. */
static double time_chain(int64_t rounds)
{
    uint64_t sum = 0, term = (uint64_t)rounds;
    double start = clock_seconds();
    __asm__ volatile("1:\n"
                     ".rept %c[adds]\n"
                     "add %[term], %[sum]\n"
                     ".endr\n"
                     "dec %[rounds]\n"
                     "jnz 1b"
                     : [sum] "+&r"(sum), [rounds] "+&r"(rounds)
                     : [term] "r"(term), [adds] "i"(ADDS_PER_ROUND)
                     : "cc", "memory");
    return clock_seconds() - start;
}

/* A short chain takes as long to start and to time as a long one, so the difference is all
 * additions. The first chain brings the code into the cache. */
double probe_ghz(void)
{
    time_chain(SHORT_ROUNDS);
    double first = time_chain(LONG_ROUNDS);
    double overhead = time_chain(SHORT_ROUNDS);
    double second = time_chain(LONG_ROUNDS);
    overhead = fmin(overhead, time_chain(SHORT_ROUNDS));
    return agreed_ghz((LONG_ROUNDS - SHORT_ROUNDS) * ADDS_PER_ROUND, first - overhead,
                      second - overhead);
}

#else

double probe_ghz(void)
{
    return NAN;
}

#endif

void probe_gaps(struct interruptions *gaps)
{
    const double sample_seconds = 8e-6, shortest_gap_seconds = 1e-6;
    enum { MIN_READINGS = 8 };
    struct interruptions more = *gaps;
    double start = clock_seconds(), before = start, quickest = INFINITY;
    for (int reading = 0; reading < MIN_READINGS || before - start < sample_seconds; reading++) {
        double now = clock_seconds(), step = now - before;
        if (step > shortest_gap_seconds) {
            more.count++;
            more.lost_seconds += step;
            more.longest_seconds = fmax(more.longest_seconds, step);
        }
        quickest = step > 0 && step < quickest ? step : quickest;
        before = now;
    }
    /* A source of time that is slow to read, as the HPET, or coarse would be nothing but gaps. */
    if (quickest > shortest_gap_seconds / 4)
        return;
    more.watched_seconds += before - start;
    more.share = more.lost_seconds / more.watched_seconds;
    *gaps = more;
}

double thread_cpu_seconds(void)
{
    struct timespec used;
    if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) != 0)
        return NAN;
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

bool thread_cpu_is_exact(void)
{
    const double shortest_tick_seconds = 0.9e-3;
    enum { TRIES = 20 };
    for (int try = 0; try < TRIES; try++) {
        double before = thread_cpu_seconds(), step = thread_cpu_seconds() - before;
        if (step > 0 && step < shortest_tick_seconds)
            return true;
    }
    return false;
}
