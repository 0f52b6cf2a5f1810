/* `tune`: searches for the best settings, and writes them as an HPL.dat. Rank 0 decides. */
#include "cmd.h"

#include "cmd/doctor.h"
#include "job/plan.h"
#include "mpi_sampler.h"
#include "output/new_file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static const char default_file[] = "HPL.dat";
static const double default_budget_seconds = 300, default_memory_share = 0.8;

struct tuner {
    struct session session;
    struct mpi_sampler mpi;

    struct options options; /* with the defaults; it owns nothing */

    /* On rank 0 only. */
    const char *file;
    struct sweep sweep;
    struct space space;
    struct tuning tuning;
};

/* ---- Everything that can refuse the search ---- */

static bool refuse_file(const struct tuner *tuner, struct text *error)
{
    return fail(error, "cannot write to '%s': %s", tuner->file, strerror(errno));
}

/* A pipe is not opened here, because its reader would take the closing for the end of the file. */
static bool can_write(const struct tuner *tuner, struct text *error)
{
    struct stat old;
    if (!tuner->options.output && lstat(tuner->file, &old) == 0)
        return fail(error, "%s exists; name another file with -o, or replace it with -o %s",
                    tuner->file, tuner->file);
    if (stat(tuner->file, &old) == 0 && S_ISFIFO(old.st_mode))
        return access(tuner->file, W_OK) == 0 || refuse_file(tuner, error);
    struct new_file file;
    if (!new_file_open(&file, tuner->file))
        return refuse_file(tuner, error);
    bool has_room = !file.draft || (fputc('\n', file.stream) != EOF && fflush(file.stream) == 0);
    new_file_discard(&file);
    return has_room || refuse_file(tuner, error);
}

static bool choose_space(struct tuner *tuner, struct text *error)
{
    const struct launch *launch = &tuner->session.launch;
    struct space *space = &tuner->space;
    *space = space_of(&tuner->options, &tuner->sweep, launch->ranks);
    space->start.backend = trial_backend(space->start.backend);
    for (int i = 0; i < space->grid_count; i++)
        if (space->rows[i] * space->columns[i] > launch->ranks)
            return fail(error, "the grid %d x %d needs %d ranks, but this launch has %d",
                        space->rows[i], space->columns[i], space->rows[i] * space->columns[i],
                        launch->ranks);
    return true;
}

static bool prepare(struct tuner *tuner, struct text *error)
{
    struct session *session = &tuner->session;
    const struct launch *launch = &session->launch;
    const struct options *options = &tuner->options;
    if (!session_open_connected(session, options, error))
        return false;
    bool is_root = launch->rank == 0;
    return has_one_value_each(options, "; tune for each in turn", error) &&
           space_check(options, error) &&
           comm_all_ok(!is_root || can_write(tuner, error), error, launch->world) &&
           launch_build_sweep(launch, options, &tuner->sweep, error) &&
           comm_all_ok(!is_root || choose_space(tuner, error), error, launch->world) &&
           session_prepare(session, tuner->sweep.backends, error) &&
           launch_share_spec(launch, true, &tuner->space.start) &&
           launch_fits(launch, &tuner->space.start, error) &&
           session_open_outputs(session, (struct output_request){0}, error);
}

/* ---- What rank 0 does ---- */

static void write_opening(struct tuner *tuner)
{
    struct session *session = &tuner->session;
    const struct trial_spec *start = &tuner->space.start;
    write_sweep_warnings(&session->launch, &tuner->options, &tuner->sweep);
    session_write_opening(session, (int64_t)start->p * start->q);
    write_spare_ranks(session->outputs.stream, &session->launch, &tuner->options, &tuner->sweep);
    if (!tuner->options.quiet)
        print_search_start(session->outputs.stream, start, tuner->options.budget_seconds);
    outputs_flush(&session->outputs);
}

static void write_parameter_result(void *context, const struct parameter_result *result)
{
    const struct mpi_sampler *mpi = context;
    print_parameter_result(mpi->session->outputs.stream, result);
    outputs_flush(&mpi->session->outputs);
}

static void search(struct tuner *tuner)
{
    struct sampler sampler = mpi_sampler_of(&tuner->mpi);
    const struct options *options = &tuner->options;
    tuner->mpi.largest = options->sizes.count == 0 ? &tuner->space.start : NULL;
    tuner->mpi.progress.stream = options->quiet ? NULL : stderr;
    tuner->tuning = tune(&tuner->space, &sampler, options->budget_seconds,
                         options->quiet ? NULL : write_parameter_result);
}

/* The outcome is printed even if the file is lost. If the file is a device, the launch line names
 * HPL.dat instead. */
static bool write_file(struct tuner *tuner, struct text *error)
{
    const struct launch *launch = &tuner->session.launch;
    struct new_file file;
    bool written = new_file_open(&file, tuner->file);
    const char *name = !written || file.draft ? tuner->file : default_file;
    if (written) {
        hpl_dat_write(file.stream, &tuner->tuning.best, "tune");
        print_tuning(file.stream, &tuner->tuning, launch, &tuner->options, name);
        written = new_file_commit(&file, tuner->options.output);
    }
    if (!written)
        refuse_file(tuner, error);
    FILE *stream = tuner->session.outputs.stream;
    if (written && !tuner->options.quiet)
        note_printf(stream, "wrote %s, after %" PRId64 " samples in %.1f s", tuner->file,
                    tuner->mpi.samples, clock_seconds() - tuner->mpi.start);
    print_tuning(stream, &tuner->tuning, launch, &tuner->options, name);
    return written;
}

static enum exit_status conclude(struct tuner *tuner)
{
    const struct tuning *tuning = &tuner->tuning;
    enum exit_status status = EXIT_REFUSED;
    struct text error;
    if (tuning->end == TUNING_DONE || tuning->end == TUNING_STOPPED) {
        if (write_file(tuner, &error))
            return EXIT_PASSED;
        status = EXIT_CUT_SHORT;
    } else if (tuning->end == TUNING_NOTHING) {
        note_printf(tuner->session.outputs.stream, "nothing had been compared; %s is not written",
                    tuner->file);
        return EXIT_CUT_SHORT;
    } else if (tuning->end == TUNING_REFUSED) {
        error = tuner->mpi.refusal;
    } else if (isnan(tuning->needed_seconds)) {
        error = text_printf("a budget of %g s is too small to compare anything; allow more",
                            tuner->options.budget_seconds);
    } else {
        error = text_printf(
            "a budget of %g s is too small to compare anything; try --budget %.0fs or more",
            tuner->options.budget_seconds, ceil(tuning->needed_seconds));
    }
    outputs_flush(&tuner->session.outputs);
    error_printf(stderr, "%s", error.text);
    return status;
}

static enum exit_status carry_out(struct tuner *tuner)
{
    struct session *session = &tuner->session;
    bool is_root = session->launch.rank == 0;
    if (is_root)
        write_opening(tuner);
    warn_of_hosts(&session->launch, &tuner->sweep);
    if (is_root)
        search(tuner);
    mpi_sampler_serve(&tuner->mpi);
    return session_finish(session, is_root ? conclude(tuner) : EXIT_PASSED);
}

enum exit_status command_tune(const struct options *options)
{
    struct tuner tuner = {.mpi = {.session = &tuner.session, .start = clock_seconds()},
                          .options = *options,
                          .file = options->output ? options->output : default_file};
    if (options->budget_seconds == 0)
        tuner.options.budget_seconds = default_budget_seconds;
    if (options->sizes.count == 0 && !options_ask_memory(options))
        tuner.options.memory.fraction = default_memory_share;

    struct text error = {""};
    enum exit_status status = EXIT_REFUSED;
    if (prepare(&tuner, &error))
        status = carry_out(&tuner);
    else
        session_refuse(&tuner.session, &error);
    sweep_free(&tuner.sweep);
    session_close(&tuner.session);
    return status;
}
