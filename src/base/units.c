#include "base/units.h"

#include <math.h>

static const struct text unknown = {"unknown"};

struct text figure_text(double value, int decimals)
{
    if (!isfinite(value))
        return unknown;
    struct text grouped, plain = text_printf(fabs(value) < 1e15 ? "%.*f" : "%.*e", decimals, value);
    char *end = grouped.text;
    int64_t digits = (int64_t)strspn(plain.text, "0123456789");
    for (int64_t i = 0; i < digits; i++) {
        if (i > 0 && (digits - i) % 3 == 0)
            *end++ = ',';
        *end++ = plain.text[i];
    }
    stpcpy(end, plain.text + digits);
    return grouped;
}

struct text amount_text(double value)
{
    return figure_text(value, value > 0 ? (int)fmin(fmax(3 - floor(log10(value)), 0), 9) : 0);
}

double percent_done(double share)
{
    return share > 0.999 ? 99.9 : 100 * share;
}

struct unit rate_unit(double gflops)
{
    static const struct unit units[] = {
        {"GFLOP/s", 1}, {"TFLOP/s", 1e3}, {"PFLOP/s", 1e6}, {"EFLOP/s", 1e9}};
    int64_t which = 0;
    while (which + 1 < COUNT_OF(units) && isfinite(gflops) && gflops >= units[which + 1].size)
        which++;
    return units[which];
}

struct unit time_unit(double seconds)
{
    return seconds >= 7200  ? (struct unit){"Hours", 3600}
           : seconds >= 120 ? (struct unit){"Minutes", 60}
                            : (struct unit){"Seconds", 1};
}

struct text amount_in(struct unit unit, double value)
{
    return amount_text(value / unit.size);
}

struct text rate_text(double gflops)
{
    struct unit unit = rate_unit(gflops);
    return isfinite(gflops) ? text_printf("%s %s", amount_in(unit, gflops).text, unit.name)
                            : unknown;
}

struct text seconds_text(double seconds, bool to_four_digits)
{
    if (!isfinite(seconds))
        return unknown;
    if (seconds < 119.5)
        return text_printf("%s s", to_four_digits || seconds < 0.5 ? amount_text(seconds).text
                                                                   : figure_text(seconds, 0).text);
    bool in_hours = round(seconds) >= 3600;
    double parts = round(in_hours ? seconds / 60 : seconds);
    struct text line =
        text_printf("%s %s", figure_text(floor(parts / 60), 0).text, in_hours ? "h" : "min");
    if (fmod(parts, 60) > 0)
        text_append(&line, " %.0f %s", fmod(parts, 60), in_hours ? "min" : "s");
    return line;
}
