/* Linked into the program, this prints how near the guard's checks came to their tolerances. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

static double largest_tolerance, largest_share;

/* The linker's --wrap gives these two their names. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
bool __real_is_beyond(double difference, double tolerance, bool bounded);
bool __wrap_is_beyond(double difference, double tolerance, bool bounded)
{
    largest_tolerance = fmax(largest_tolerance, tolerance);
    largest_share = fmax(largest_share, fabs(difference) / tolerance);
    return __real_is_beyond(difference, tolerance, bounded);
}
/* NOLINTEND(bugprone-reserved-identifier) */

__attribute__((destructor)) static void print_largest(void)
{
    printf("guard: the largest tolerance is %.1e; rounding took at most %.1e of one\n",
           largest_tolerance, largest_share);
}
