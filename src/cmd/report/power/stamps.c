/* A meter's time stamps, and their zones. */
#include "meter.h"

#include "../show/document.h"

#include <ctype.h>
#include <sys/stat.h>
#include <time.h>

enum { HOUR = 3600, DAY = 24 * HOUR };

/* ---- Zones ---- */

/* Reads +2, -0500 or +05:30. Returns what follows, or NULL. */
static const char *read_offset(const char *at, double *offset)
{
    if (*at != '+' && *at != '-')
        return NULL;
    size_t digits = strspn(at + 1, DIGITS);
    const char *end = at + 1 + digits;
    long hours = strtol(at + 1, NULL, 10), minutes = 0;
    if (digits == 4)
        minutes = hours % 100, hours /= 100;
    else if (*end == ':' && strspn(end + 1, DIGITS) == 2)
        minutes = strtol(end + 1, NULL, 10), end += 3;
    if (digits == 0 || digits == 3 || digits > 4 || hours > 14 || minutes > 59)
        return NULL;
    *offset = (*at == '-' ? -60 : 60) * (double)(60 * hours + minutes);
    return end;
}

/* Reads an offset or an abbreviation. CST, IST and BST each stand for several zones. */
static const char *read_fixed_zone(const char *at, struct time_zone *zone)
{
    static const struct {
        const char *name;
        int hours;
        bool has_summer_name;
    } names[] = {{"Z", 0, false},    {"UTC", 0, false},  {"GMT", 0, false},   {"WET", 0, true},
                 {"WEST", 1, false}, {"CET", 1, true},   {"CEST", 2, false},  {"EET", 2, true},
                 {"EEST", 3, false}, {"JST", 9, false},  {"KST", 9, false},   {"EST", -5, true},
                 {"EDT", -4, false}, {"CDT", -5, false}, {"MST", -7, true},   {"MDT", -6, false},
                 {"PST", -8, true},  {"PDT", -7, false}, {"AEDT", 11, false}, {"MEZ", 1, true},
                 {"MESZ", 2, false}};
    for (int64_t i = 0; i < COUNT_OF(names); i++) {
        size_t bytes = strlen(names[i].name);
        bool is_named = names[i].hours == 0 ? strncasecmp(at, names[i].name, bytes) == 0
                                            : starts_with(at, names[i].name);
        if (!is_named || isalpha((unsigned char)at[bytes]))
            continue;
        zone->offset = HOUR * names[i].hours;
        zone->has_summer_name = names[i].has_summer_name;
        const char *sign = at + bytes + strspn(at + bytes, " ");
        if (!*sign || (!strchr("+-", *sign) && !starts_with(sign, "\u2212")))
            return at + bytes;
        zone->has_summer_name = false;
        return read_offset(sign, &zone->offset);
    }
    return read_offset(at, &zone->offset);
}

static const char *read_area(const char *at, struct time_zone *zone)
{
    static const char *const areas[] = {"Africa/",    "America/", "Asia/",   "Atlantic/",
                                        "Australia/", "Europe/",  "Indian/", "Pacific/",
                                        "US/",        "Etc/"};
    for (int64_t i = 0; i < COUNT_OF(areas); i++) {
        if (!starts_with(at, areas[i]))
            continue;
        while (isalnum((unsigned char)*at) || (*at && strchr("/_+-", *at)))
            at++;
        zone->offset = NAN;
        return at;
    }
    return NULL;
}

struct time_zone time_zone_in(const char *text)
{
    for (const char *at = text; *at; at++) {
        struct time_zone zone = {0};
        if (at > text && isalnum((unsigned char)at[-1]))
            continue;
        const char *end = read_area(at, &zone);
        end = end ? end : read_fixed_zone(at, &zone);
        if (end) {
            snprintf(zone.name, sizeof zone.name, "%.*s", (int)(end - at), at);
            return zone;
        }
    }
    return (struct time_zone){0};
}

/* The C library takes a zone that it cannot find for UTC. */
bool time_zone_is_known(const struct time_zone *zone)
{
    const char *folder = *getenv_or_empty("TZDIR") ? getenv("TZDIR") : "/usr/share/zoneinfo";
    if (!isnan(zone->offset))
        return true;
    struct stat file;
    return stat(text_printf("%s/%s", folder, zone->name).text, &file) == 0 && S_ISREG(file.st_mode);
}

static double offset_at(double seconds)
{
    struct tm local;
    return localtime_r(&(time_t){(time_t)seconds}, &local) ? (double)local.tm_gmtoff : NAN;
}

double time_zone_to_utc(const struct time_zone *zone, double local, double near)
{
    if (!isnan(zone->offset))
        return local - zone->offset;
    setenv("TZ", zone->name, true);
    tzset();
    double before = local - offset_at(local - DAY), after = local - offset_at(local + DAY);
    bool fits_before = local - offset_at(before) == before,
         fits_after = local - offset_at(after) == after;
    if (before == after || fits_before != fits_after)
        return fits_before ? before : after;
    if (!fits_before || isnan(near))
        return NAN;
    return fabs(before - near) < fabs(after - near) ? before : after;
}

/* ---- Stamps ---- */

static const char *read_fraction(const char *at, double *seconds)
{
    if ((*at != '.' && *at != ',') || !isdigit((unsigned char)at[1]))
        return at;
    double digit = 0.1;
    for (at++; isdigit((unsigned char)*at); at++, digit /= 10)
        *seconds += digit * (*at - '0');
    return at;
}

/* From 2001 to 2096, in seconds or in thousandths, millionths or billionths of one. */
static double epoch_of(const char *cell)
{
    size_t digits = strspn(cell, DIGITS);
    if (digits < 10 || digits > 19 || digits % 3 != 1 || *cell < '1' || *cell > '3')
        return NAN;
    double count = (double)strtoll(cell, NULL, 10);
    return *read_fraction(cell + digits, &count) ? NAN : count / pow(10, (double)digits - 10);
}

/* Reads the time of day, and any zone after it. */
static const char *read_clock(const char *at, double *seconds, bool *has_zone)
{
    struct tm time = {0};
    const char *end = strptime(at, "%H:%M:%S", &time);
    if (!end && !(end = strptime(at, "%H:%M", &time)))
        return NULL;
    *seconds = 60 * time.tm_min + time.tm_sec;
    end = read_fraction(end, seconds);
    end += strspn(end, " ");
    if (starts_with(end, "\u202f")) /* which Unicode's locales put before AM */
        end += strlen("\u202f");
    if (strncasecmp(end, "AM", 2) == 0 || strncasecmp(end, "PM", 2) == 0) {
        time.tm_hour = time.tm_hour % 12 + (toupper(*end) == 'P' ? 12 : 0);
        end += 2 + strspn(end + 2, " ");
    }
    struct time_zone zone = {0};
    const char *zone_end = read_fixed_zone(end, &zone);
    *has_zone = zone_end != NULL;
    *seconds += HOUR * time.tm_hour - (zone_end ? zone.offset : 0);
    return zone_end ? zone_end : end;
}

/* `year` is the format of what follows the time of day. */
static double seconds_in_form(const char *cell, const char *date, const char *year, bool *has_zone)
{
    enum { EARLIEST_YEAR = 100 };
    struct tm day = {0};
    double seconds = 0;
    const char *at = strptime(cell, date, &day);
    if (!at || !*at || !strchr("T_, ", *at))
        return NAN;
    at = read_clock(at + strspn(at, "T_, "), &seconds, has_zone);
    at = at ? strptime(at, year, &day) : NULL;
    int day_of_month = day.tm_mday;
    if (!at || *at || day.tm_year < EARLIEST_YEAR)
        return NAN;
    seconds += (double)timegm(&day);
    return day.tm_mday == day_of_month ? seconds : NAN;
}

struct stamp stamp_of(const char *cell)
{
    static const struct {
        const char *day_first, *month_first, *year;
    } forms[] = {
        {"%Y-%m-%d", NULL, ""},       {"%Y/%m/%d", NULL, ""},       {"%Y.%m.%d", NULL, ""},
        {"%d.%m.%Y", NULL, ""},       {"%d.%m.%y", NULL, ""},       {"%d/%m/%Y", "%m/%d/%Y", ""},
        {"%d/%m/%y", "%m/%d/%y", ""}, {"%d-%m-%Y", "%m-%d-%Y", ""}, {"%d %b %Y", NULL, ""},
        {"%d-%b-%Y", NULL, ""},       {"%d-%b-%y", NULL, ""},       {"%b %d, %Y", NULL, ""},
        {"%b %d %Y", NULL, ""},       {"%a %b %d", NULL, " %Y"},    {"%a, %d %b %Y", NULL, ""},
        {"%a %d %b %Y", NULL, ""}};
    double epoch = epoch_of(cell);
    struct stamp stamp = {{{epoch, epoch}}, !isnan(epoch)};
    for (int64_t i = 0; i < COUNT_OF(forms) && !is_readable(stamp.seconds); i++) {
        double *as = stamp.seconds.as;
        as[DAY_FIRST] = seconds_in_form(cell, forms[i].day_first, forms[i].year, &stamp.has_zone);
        as[MONTH_FIRST] = forms[i].month_first
                              ? seconds_in_form(cell, forms[i].month_first, "", &stamp.has_zone)
                              : as[DAY_FIRST];
    }
    return stamp;
}

struct text stamp_text(double seconds, bool is_utc)
{
    if (!isfinite(seconds))
        return (struct text){"an unknown time"};
    return is_utc ? utc_text(seconds) : date_time_text(seconds);
}
