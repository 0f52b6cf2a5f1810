/* Hosts in Slurm's notation. */
#include "verdict.h"

#include <ctype.h>
#include <inttypes.h>

/* "node007" is the stem "node" and the number 7 in 3 digits. */
struct numbered_name {
    const char *name;
    int stem, digits;
    int64_t number;
};

/* Any other character means something to Slurm, or to a shell. */
static bool is_plain(const char *name, size_t bytes)
{
    return bytes > 0 && strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                     "0123456789._-") >= bytes;
}

/* Slurm usually knows a host by its short name, but that is ambiguous across several domains. */
static bool share_a_domain(const struct verdict *verdict)
{
    const char *domain = strchrnul(verdict->hosts[0].name, '.');
    for (int i = 1; i < verdict->host_count; i++)
        if (strcmp(strchrnul(verdict->hosts[i].name, '.'), domain) != 0)
            return false;
    return true;
}

static struct numbered_name split(const char *name, int bytes)
{
    enum { MAX_DIGITS = 9 };
    int digits = 0;
    while (digits < bytes && isdigit((unsigned char)name[bytes - digits - 1]))
        digits++;
    if (digits == 0 || digits > MAX_DIGITS)
        return (struct numbered_name){name, bytes, 0, 0};
    return (struct numbered_name){name, bytes - digits, digits,
                                  strtoll(name + bytes - digits, NULL, 10)};
}

static int compare_stems(const struct numbered_name *a, const struct numbered_name *b)
{
    int order = strncmp(a->name, b->name, (size_t)min64(a->stem, b->stem));
    order = order ? order : a->stem - b->stem;
    return order ? order : (a->digits > 0) - (b->digits > 0);
}

static int compare_names(const void *first, const void *second)
{
    const struct numbered_name *a = first, *b = second;
    int order = compare_stems(a, b);
    order = order ? order : a->digits - b->digits;
    return order ? order : (int)(a->number - b->number);
}

static bool follows(const struct numbered_name *a, const struct numbered_name *b)
{
    return a->digits == b->digits && b->number - a->number <= 1;
}

/* Writes sorted names that have one stem, and may repeat. Returns the new end of the text. */
static char *write_stem(char *end, const struct numbered_name *names, int count)
{
    bool several = compare_names(&names[0], &names[count - 1]) != 0;
    end += sprintf(end, "%.*s%s", names->stem, names->name, several ? "[" : "");
    for (int first = 0, last = 0; names->digits > 0 && first < count; first = ++last) {
        while (last + 1 < count && follows(&names[last], &names[last + 1]))
            last++;
        int digits = names[first].digits;
        end += sprintf(end, "%s%0*" PRId64, first > 0 ? "," : "", digits, names[first].number);
        if (names[last].number > names[first].number)
            end += sprintf(end, "-%0*" PRId64, digits, names[last].number);
    }
    return end + sprintf(end, "%s", several ? "]" : "");
}

char *exclude_list(const struct verdict *verdict, int *left_out)
{
    const char *stops = share_a_domain(verdict) ? "." : "";
    struct numbered_name *names = allocate(verdict->host_count, sizeof *names);
    int count = 0;
    int64_t size = 1;
    *left_out = 0;
    for (int i = 0; i < verdict->host_count; i++) {
        const char *name = verdict->hosts[i].name;
        size_t bytes = strcspn(name, stops);
        if (!is_rejected(&verdict->hosts[i]))
            continue;
        if (is_plain(name, bytes))
            names[count++] = split(name, (int)bytes);
        else
            ++*left_out;
        size += (int64_t)(bytes + strlen("[],"));
    }
    qsort(names, (size_t)count, sizeof *names, compare_names);

    char *list = allocate(size, 1), *end = list;
    for (int first = 0, next = 0; first < count; first = next) {
        while (next < count && compare_stems(&names[first], &names[next]) == 0)
            next++;
        if (first > 0)
            *end++ = ',';
        end = write_stem(end, &names[first], next - first);
    }
    free(names);
    return list;
}
