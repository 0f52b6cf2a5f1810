/* Rates and times as a person reads them. A value that is not finite gives "unknown". */
#ifndef SHAKEDOWN_BASE_UNITS_H
#define SHAKEDOWN_BASE_UNITS_H

#include "base.h"

struct text figure_text(double value, int decimals); /* "12,345.6" */
struct text amount_text(double value);               /* four digits, or a whole number */
struct text rate_text(double gflops);                /* "12.35 TFLOP/s" */

/* "12 s", or to four digits "11.65 s"; from two minutes on, "15 min 20 s" or "2 h 5 min". */
struct text seconds_text(double seconds, bool to_four_digits);

/* The share as a percentage, to be shown with one decimal. An unfinished solve never reads 100%. */
double percent_done(double share);

/* The figures of a column or a chart share one unit, so that the eye can compare them. */
struct unit {
    const char *name; /* "TFLOP/s", "Hours" */
    double size;      /* in GFLOP/s, or in seconds */
};

struct unit rate_unit(double gflops);
struct unit time_unit(double seconds);
struct text amount_in(struct unit unit, double value);

#endif
