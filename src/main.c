/* Parses the options, starts MPI if the command needs it, and runs the command. */
#include "cmd.h"
#include "comm.h"
#include "comm/library.h"
#include "isa/default.h"
#include "job/launcher.h"
#include "job/outputs.h"
#include "job/settings.h"
#include "job/signals.h"
#include "shm.h"

#include <fenv.h>
#include <signal.h>
#include <unistd.h>

static enum exit_status (*const commands[COMMAND_COUNT])(const struct options *options) = {
    [COMMAND_RUN] = command_run,       [COMMAND_ACCEPT] = command_accept,
    [COMMAND_DOCTOR] = command_doctor, [COMMAND_TUNE] = command_tune,
    [COMMAND_REPORT] = command_report,
};

/* --isa and --shm must act before MPI starts, so each process goes by its own options here. The
 * commands later check that those were rank 0's. */
static void start_mpi(const struct options *own)
{
    shm_request(own); /* comes first, or isa_hold would choose the transport of Intel MPI */
    signals_hold();   /* isa_hold may start the process anew */
    isa_hold(own);
    signals_catch();
    /* With the default of 8, our streams and cuSOLVER's would share queues, and wait in them. An
     * MPI that knows CUDA may start the driver, which reads this once. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "16", false);
    /* Open MPI 4 gives all of a user's launches without mpirun the same folder. One that ends
     * removes it, and one that is making it just then cannot start. One rank has no use for it. */
    if (launcher_is_absent())
        setenv("OMPI_MCA_orte_create_session_dirs", "0", false);
    if (own->placement.bind)
        launch_enter_share();
    mpi_start();
}

static enum exit_status run_under_mpi(struct options *own)
{
    isa_default_own(own);
    start_mpi(own);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    char **argv = settings_broadcast(own->command_line, "");
    char **environment = settings_broadcast(environ, VARIABLE_PREFIX);
    struct options options;
    struct text error = {""};
    bool ok = options_parse(argv, environment, &options, &error) &&
              isa_default_shared(&options, MPI_COMM_WORLD, &error);
    enum exit_status status = EXIT_REFUSED;
    for (int i = 0; ok && rank == 0 && i < options.warning_count; i++)
        warning_printf(stderr, "%s", options.warnings[i].text);
    if (comm_all_ok(ok, &error, MPI_COMM_WORLD))
        status = commands[options.command](&options);
    else if (rank == 0)
        error_printf(stderr, "%s", error.text);
    options_free(&options);
    free(environment);
    free(argv);

    /* mpirun ends the job when one rank returns an error, so none leaves before all is written. */
    comm_barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}

/* Under a launcher only the first process acts, except in `check`, where each has its own host. */
static enum exit_status run_without_mpi(struct options *options, bool parsed,
                                        const struct text *error)
{
    bool checks = options->command == COMMAND_CHECK && !options->question;
    if (!checks && !launcher_is_first())
        return EXIT_PASSED;
    if (!parsed) {
        error_printf(stderr, "%s", error->text);
        return EXIT_REFUSED;
    }
    if (checks)
        return command_check(options);
    return options->question ? command_about(options) : commands[options->command](options);
}

int main(int argc, char **argv)
{
    (void)argc;
    outputs_hold_standard_streams();
    fesetenv(FE_DFL_ENV); /* -Ofast and Intel's compilers start a program with flush-to-zero */
    /* A closed pipe and a limit on file size become write errors, which are reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct options options;
    struct text error = {""};
    bool parsed = options_parse(argv, environ, &options, &error);
    enum exit_status status = options.question || command_rows[options.command].without_mpi
                                  ? run_without_mpi(&options, parsed, &error)
                                  : run_under_mpi(&options);
    options_free(&options);
    return (int)status;
}
