/* Numbers as a person reads them. */
#include "document.h"

#include <time.h>

static const struct text unknown = {"unknown"};

struct text count_text(int64_t count)
{
    return figure_text((double)count, 0);
}

struct text percent_text(double share)
{
    return isfinite(100 * share) ? text_printf(fabs(share) < 1e6 ? "%.1f%%" : "%.1e%%", 100 * share)
                                 : unknown;
}

struct text done_text(double share)
{
    return percent_text(percent_done(share) / 100);
}

struct text change_text(double value, double base)
{
    double percent = 100 * (value / base - 1);
    if (!isfinite(percent))
        return unknown;
    return text_printf(percent < 1e8 ? "%+.1f%%" : "%+.1e%%", fabs(percent) < 0.05 ? 0 : percent);
}

struct text residual_text(double residual)
{
    return isfinite(residual) ? text_printf("%#.3g", residual) : unknown;
}

struct text first_residual_text(double residual)
{
    return isfinite(residual) ? text_printf("%.1e", residual) : unknown;
}

struct text time_text(const char *timestamp)
{
    char day[11], time[9], zone[3] = "";
    if (timestamp && sscanf(timestamp, "%10[0-9-]T%8[0-9:]%2s", day, time, zone) >= 2 &&
        (!*zone || is(zone, "Z")))
        return text_printf("%s %s%s", day, time, *zone ? " UTC" : "");
    return shortened(or_unknown(timestamp), 40);
}

static __attribute__((format(strftime, 1, 0))) struct text gmtime_text(const char *format,
                                                                       double seconds)
{
    struct text text;
    struct tm time;
    bool is_known = fabs(seconds) < 1e12 && gmtime_r(&(time_t){(time_t)seconds}, &time);
    return is_known && strftime(text.text, sizeof text.text, format, &time) > 0 ? text : unknown;
}

struct text day_text(double seconds)
{
    return gmtime_text("%F", seconds);
}

struct text date_time_text(double seconds)
{
    return gmtime_text("%F %T", seconds);
}

struct text utc_text(double seconds)
{
    return gmtime_text("%F %T UTC", seconds);
}

struct text watts_text(double watts)
{
    struct unit unit = watts >= 1e6   ? (struct unit){"MW", 1e6}
                       : watts >= 1e3 ? (struct unit){"kW", 1e3}
                                      : (struct unit){"W", 1};
    return isfinite(watts) ? text_printf("%s %s", amount_in(unit, watts).text, unit.name) : unknown;
}

struct text floor_text(double gflops)
{
    struct unit unit = rate_unit(gflops);
    return text_printf("%.10g %s", gflops / unit.size, unit.name);
}
