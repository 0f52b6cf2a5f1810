/* How often accept errs against a baseline; doc/reference/baselines.md has the method and the
 * figures.
 *
 * baseline_rates [SEED] prints a row for each kind of week. The rules were tuned with seed 1, so
 * the default is 2. */
#include "../unit/made_up_weeks.h"

int main(int count, char **arguments)
{
    enum { WEEKS = 5 };
    static const char *const names[LATER_WEEK_COUNT] = {
        "healthy", "all 2% slower", "all 7% slower", "all 12% slower", "one fell 8%", "network"};
    static const struct {
        int hosts, baselines;
    } sizes[] = {{1, 200}, {3, 200}, {16, 200}, {500, 40}};
    uint64_t seed = count > 1 ? strtoull(arguments[1], NULL, 10) : 2;
    for (enum later_week week = 0; week < LATER_WEEK_COUNT; week++) {
        printf("%-15s", names[week]);
        for (int i = 0; i < COUNT_OF(sizes); i++)
            printf("  %d hosts: %4d of %d", sizes[i].hosts,
                   count_rejected_weeks(sizes[i].hosts, week, sizes[i].baselines, WEEKS, seed),
                   sizes[i].baselines * WEEKS);
        puts("");
        fflush(stdout);
    }
    return 0;
}
