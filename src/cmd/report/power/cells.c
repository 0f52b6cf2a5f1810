/* The cells of a meter's log, and the numbers and units in them. */
#include "meter.h"

#include <ctype.h>

/* ---- Rows ---- */

/* Unquotes the cell in place. Returns the next cell, or NULL. */
static char *cut_cell(char *cell, char separator)
{
    char *from = cell, *to = cell;
    while (*from == ' ' || (*from == '\t' && separator != '\t'))
        from++;
    bool is_quoted = *from == '"';
    for (from += is_quoted; *from && (is_quoted || *from != separator); from++) {
        if (is_quoted && *from == '"' && from[1] != '"')
            is_quoted = false;
        else if (to > cell || *from != ' ')
            *to++ = *from, from += is_quoted && *from == '"';
    }
    char *next = *from ? from + 1 : NULL;
    while (to > cell && isblank((unsigned char)to[-1]))
        to--;
    *to = '\0';
    return next;
}

void row_split(struct row *row, const char *line, char separator)
{
    if (!row->cells)
        row->cells = allocate(MAX_METER_COLUMNS + 1, sizeof *row->cells);
    row->text.count = row->count = 0;
    buffer_add(&row->text, line, strlen(line));
    char *rest = row->text.bytes;
    for (int64_t i = 0; rest && i <= MAX_METER_COLUMNS; i++) {
        row->cells[i] = rest;
        rest = cut_cell(rest, separator);
        if (*row->cells[i])
            row->count = i + 1;
    }
}

const char *row_cell(const struct row *row, int64_t column)
{
    return column < row->count ? row->cells[column] : "";
}

void row_free(struct row *row)
{
    free(row->text.bytes);
    free(row->cells);
}

/* ---- Numbers ---- */

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* The bytes of a mark between thousands that three digits follow; or 0. */
static size_t group_mark(const char *at, char decimal_mark)
{
    size_t bytes = starts_with(at, "\u202f") || starts_with(at, "\u2019") ? 3
                   : *at && *at != decimal_mark && strchr(",. '", *at)    ? 1
                                                                          : 0;
    return bytes > 0 && strspn(at + bytes, DIGITS) == 3 ? bytes : 0;
}

/* strtod knows neither decimal commas nor groups of thousands. */
static double number_with(const char *at, char decimal_mark, const char **rest)
{
    double sign = *at == '-' ? -1 : 1, digits = 0, scale = 1;
    const char *first = at += *at == '-' || *at == '+';
    for (; is_digit(*at); at++)
        digits = 10 * digits + (*at - '0');
    bool may_have_groups = at > first && at - first <= 3 && *first != '0';
    for (size_t bytes = 0; may_have_groups && *at && *at != decimal_mark &&
                           (bytes = group_mark(at, decimal_mark)) > 0;
         at += bytes + 3)
        digits = 1000 * digits + (double)strtol(at + bytes, NULL, 10);
    if (*at == decimal_mark && (at > first || is_digit(at[1])))
        for (at++; is_digit(*at); at++, scale *= 10)
            digits = 10 * digits + (*at - '0');
    if (at == first)
        return NAN;
    if ((*at == 'e' || *at == 'E') && is_digit(at[1 + (at[1] == '+' || at[1] == '-')])) {
        char *end = NULL;
        digits *= pow(10, (double)strtol(at + 1, &end, 10));
        at = end;
    }
    while (*at == ' ')
        at++;
    if (is_digit(*at) || *at == '.' || *at == ',' || *at == ':' || *at == '-' || *at == '/')
        return NAN;
    *rest = at;
    return sign * digits / scale;
}

struct two_ways number_in(const char *cell, const char **rest)
{
    *rest = "";
    double with_point = number_with(cell, '.', rest), with_comma = number_with(cell, ',', rest);
    return (struct two_ways){{[DECIMAL_POINT] = with_point, [DECIMAL_COMMA] = with_comma}};
}

/* ---- Words and units ---- */

/* With a blank on both sides, so that strstr finds it in a list. */
struct word {
    char text[24];
    const char *start, *end;
};

/* Words are letters. They also end where camelCase starts another, but for the W of kW. */
static bool next_word(struct word *word)
{
    const unsigned char *at = (const unsigned char *)word->end;
    while (*at && (*at >= 0x80 || !isalpha(*at)))
        at++;
    word->start = (const char *)at;
    if (!*at)
        return false;
    for (at++; *at < 0x80 && isalpha(*at); at++) {
        bool ends_unit = *at == 'W' && strchr("km", at[-1]) && at - 1 == (void *)word->start;
        if (at[0] == 'k' && at[1] == 'W')
            break;
        if (isupper(*at) && islower(at[-1]) && !ends_unit)
            break;
    }
    word->end = (const char *)at;
    snprintf(word->text, sizeof word->text, " %.*s ", (int)min64(word->end - word->start, 20),
             word->start);
    return true;
}

bool has_word(const char *text, const char *words)
{
    for (struct word word = {.end = text}; next_word(&word);)
        if (strcasestr(words, word.text))
            return true;
    return false;
}

static double watts_in_word(const struct word *word)
{
    if (strstr(" MW ", word->text) || strcasestr(" megawatt megawatts ", word->text))
        return 1e6;
    if (strstr(" mW ", word->text) || strcasestr(" milliwatt milliwatts ", word->text))
        return 1e-3;
    if (strcasestr(" kW kilowatt kilowatts ", word->text))
        return 1e3;
    return strcasestr(" W watt watts ", word->text) ? 1 : 0;
}

/* "Rack A" names no unit, but "(A)" and a lone "A" do. */
static bool stands_apart(const char *text, const struct word *word)
{
    return (word->start == text && !*word->end) ||
           (word->start > text && strchr("([", word->start[-1]) && *word->end &&
            strchr(")]", *word->end));
}

/* The factor of the word before a unit, as in "kilo-watts" or "(k W)", but not "rack Kilo (W)". */
static double prefix_of(const char *text, const struct word *before, const struct word *unit)
{
    if (!before->start || unit->start - before->end > 1 || strchr("([", *before->end))
        return 1;
    bool is_bracketed = before->start > text && strchr("([", before->start[-1]);
    if (strcasestr(is_bracketed ? " kilo k " : " kilo ", before->text))
        return 1e3;
    return strcasestr(" mega ", before->text) ? 1e6 : 1;
}

double watts_in_unit(const char *text)
{
    static const char other_units[] = " Wh kWh MWh Ws kJ MJ joule joules VA kVA MVA VAh kVAh var "
                                      "kvar varh kvarh volt volts amp amps ampere amperes Hz MHz "
                                      "GHz gflops tflops flops gflop tflop flop ";
    static const char other_quantities[] = " energy voltage current frequency temperature temp "
                                           "humidity factor pf percent cos Vrms Irms Arms ";
    double unit = 0;
    bool is_apart = false;
    if (has_word(text, other_units))
        return NAN;
    for (struct word word = {.end = text}, before = {0}; next_word(&word); before = word) {
        double watts = watts_in_word(&word);
        if (unit > 0 && strcasestr(" h hr hour hours ", word.text) && !is_apart)
            return NAN;
        if (stands_apart(text, &word) && strstr(" A mA kA V mV kV J C F K s ms ", word.text) &&
            unit == 0)
            unit = NAN;
        /* "w01" is a name, and the "30kW" of "PDU 30kW" a rating. */
        bool is_in_name = is_digit(*word.end) || (word.start > text && is_digit(word.start[-1]));
        if (watts > 0 && !is_in_name && !is_apart) {
            unit = watts * prefix_of(text, &before, &word);
            is_apart = stands_apart(text, &word);
        }
    }
    if (unit == 0 &&
        (has_word(text, other_quantities) || strchr(text, '%') || strstr(text, "\u00b0")))
        return NAN;
    return unit;
}
