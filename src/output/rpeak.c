#include "output/rpeak.h"

#include "base/units.h"
#include "output.h"

#include <inttypes.h>

struct text rpeak_part_text(struct rpeak rpeak, int64_t ranks, bool on_gpus)
{
    if (rpeak.has_gpus && !on_gpus)
        return (struct text){"left out the GPUs"};
    if (ranks < rpeak.ranks)
        return text_printf("ran on %" PRId64 " of the %" PRId64 " ranks", ranks, rpeak.ranks);
    return (struct text){""};
}

const char *rpeak_doubt(double share)
{
    /* A wrong unit is off by 1000, and one host's peak by 2 or more. */
    const double most_by_turbo = 1.5, least_likely = 0.01;
    if (share > most_by_turbo)
        return "the rate is far above Rpeak, so check that --rpeak is in GFLOP/s, and is that of "
               "all hosts and GPUs together";
    if (share > 1)
        return "the rate is above Rpeak, so either the clocks ran above their nominal rate "
               "(turbo), or --rpeak is too low";
    if (share < least_likely)
        return "the share is so low that either N is far too small, or --rpeak is not in GFLOP/s";
    return "";
}

struct text rpeak_text(struct rpeak rpeak, double gflops, int64_t ranks, bool on_gpus)
{
    if (!(rpeak.gflops > 0 && gflops > 0))
        return (struct text){""};
    double share = gflops / rpeak.gflops;
    struct text part = rpeak_part_text(rpeak, ranks, on_gpus);
    struct text line = text_printf("%s%% of Rpeak, %s", figure_text(100 * share, 1).text,
                                   rate_text(rpeak.gflops).text);
    if (*part.text)
        text_append(&line, "; that is not the whole system's efficiency, since it %s", part.text);
    /* A part of the system explains a low share, but not a high one. */
    if (*rpeak_doubt(share) && (!*part.text || share > 1))
        text_append(&line, "; %s", rpeak_doubt(share));
    return line;
}

void print_rpeak_note(FILE *stream, struct rpeak rpeak, const struct trial_record *record)
{
    const struct trial_spec *spec = &record->spec;
    if (is_mixed(spec->precision))
        return;
    struct text line = rpeak_text(rpeak, record->gflops, (int64_t)spec->p * spec->q,
                                  spec->backend == BACKEND_CUDA);
    if (*line.text && trial_has_score(record))
        note_printf(stream, "efficiency%s: %s",
                    record->status == TRIAL_UNCHECKED ? ", unchecked" : "", line.text);
}
