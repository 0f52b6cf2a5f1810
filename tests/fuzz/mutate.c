/* Changes to text that people and broken tools make. */
#include "fuzz.h"

size_t below(unsigned *seed, size_t count)
{
    return count > 0 ? (size_t)rand_r(seed) % count : 0;
}

struct input input_copy(const void *bytes, size_t size, size_t room)
{
    return (struct input){memcpy(allocate((int64_t)room + 1, 1), bytes, size), size, room};
}

void replace(struct input *input, struct span old, const char *text, size_t bytes)
{
    size_t size = input->size - (size_t)length(old) + bytes;
    if (size > input->room)
        return;
    memmove(input->bytes + old.begin + bytes, input->bytes + old.end,
            input->size - (size_t)old.end + 1);
    memcpy(input->bytes + old.begin, text, bytes);
    input->size = size;
}

/* From some place, both ways up to any of `stops`. */
static struct span some_stretch(const struct input *input, const char *stops, unsigned *seed)
{
    int64_t begin = (int64_t)below(seed, input->size);
    while (begin > 0 && !strchr(stops, input->bytes[begin - 1]))
        begin--;
    return span(begin, begin + (int64_t)strcspn(input->bytes + begin, stops));
}

struct span some_line(const struct input *input, unsigned *seed)
{
    struct span line = some_stretch(input, "\n", seed);
    return span(line.begin, min64(line.end + 1, (int64_t)input->size));
}

const char *awkward_word(unsigned *seed)
{
    /* clang-format off */
    static const char *const words[] = {
        "0", "1", "2", "3", "7", "-1", "-0", "+4", "0.01", "16,0", "1.6d1", "1,000", "128,256",
        "10.000", "0x10", "4097", "46341", "1000001", "100000000", "100000001", "2147483648",
        "9223372036854775808", "1e15", "1e308", "1e999", "1e-308", "5e-324", "nan", "-inf",
        "", " ", ",", ";", "#", "\t", "\r", "\n", "\\", "%s%n", "'", "\"",
        "<x-input>", "</td>", "\" x-input=\"", "&x-input;", "=1+1", " @a", ";-a", "\";+a",
        "\x1b[2J", "\x7f", "\xc2\x9b", "\xc2\xa0", "\xef\xbb\xbf", "\xff\xfe",
        "\xe2\x80\xae", /* NOLINT(misc-misleading-bidirectional): that is its purpose */
        "\xe2\x82", "\xf0\x9d\x84\x9e", "\u20ac\u20ac\u20ac\u20ac\u20ac\u20ac\u20ac\u20ac\u20ac",
    };
    /* clang-format on */
    return one_of(seed, words);
}

static void copy_to(struct input *input, struct span from, int64_t place, size_t times)
{
    struct input part =
        input_copy(input->bytes + from.begin, (size_t)length(from), (size_t)length(from));
    for (size_t i = 0; i < times; i++)
        replace(input, span(place, place), part.bytes, part.size);
    free(part.bytes);
}

void mutate_text(struct input *input, const char *word, unsigned *seed)
{
    struct span line = some_line(input, seed), old = some_stretch(input, " ,=\n", seed);
    struct span first =
        span(line.begin, line.begin + (int64_t)strcspn(input->bytes + line.begin, " \n"));
    int64_t place = (int64_t)below(seed, input->size + 1), size = (int64_t)input->size;
    word = below(seed, 2) ? word : awkward_word(seed);
    switch (below(seed, 12)) {
    case 0:
        replace(input, line, "", 0);
        break;
    case 1:
        copy_to(input, line, some_line(input, seed).begin, 1);
        break;
    case 2: /* a long list, or a long word */
        copy_to(input, span(old.begin, min64(old.end + 1, size)), old.begin, 1 + below(seed, 70));
        break;
    case 3:
        replace(input, span(place, size), "", 0);
        break;
    case 4:
        replace(input, span(place, min64(place + 1, size)), &(char){(char)below(seed, 256)}, 1);
        break;
    case 5:
        replace(input, span(place, place), word, strlen(word));
        break;
    case 6:
        replace(input, span(line.end, line.end), "\n", 1);
        replace(input, span(line.end, line.end), word, strlen(word));
        break;
    case 7:
    case 8:
        replace(input, first, word, strlen(word));
        break;
    default:
        replace(input, old, word, strlen(word));
    }
}
