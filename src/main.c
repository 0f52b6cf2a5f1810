/* Options, MPI, one command. */
#include "comm.h"
#include "command.h"
#include "report.h"

#include <signal.h>
#include <stdlib.h>

static enum exit_status (*const commands[COMMAND_COUNT])(const struct options *options,
                                                         char *const *command_line) = {
    [COMMAND_RUN] = command_run,       [COMMAND_ACCEPT] = command_accept,
    [COMMAND_DOCTOR] = command_doctor, [COMMAND_TUNE] = command_tune,
    [COMMAND_REPORT] = command_report,
};

/* Rank 0's reading of the options is the one that counts: mpirun does not pass the environment on
 * to other hosts. */
static enum exit_status run_under_mpi(const struct options *options, bool parsed,
                                      struct error *error, char *const *command_line)
{
    int thread_level = 0;
    int rank = 0;
    command_set_transport(options); /* first: the ceiling would choose Intel MPI a transport */
    command_set_ceiling(options);
    /* Without mpirun, Open MPI 4 would start a daemon, which needs ssh, in case we spawn ranks. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", false);
    /* With the default of 8, our streams and cuSOLVER's would share queues, and wait in them. An
     * MPI that knows CUDA may start the driver, which reads this once. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "16", false);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    bool ok = parsed || rank != 0;
    if (ok && thread_level < MPI_THREAD_FUNNELED)
        ok = fail(error, "this MPI library does not allow threads (MPI_THREAD_FUNNELED)");

    enum command command = options->command;
    comm_broadcast(&command, sizeof command, 0, MPI_COMM_WORLD);
    enum exit_status status = EXIT_REFUSED;
    if (comm_all_ok(ok, error, MPI_COMM_WORLD))
        status = commands[command](options, command_line);
    else if (rank == 0)
        report_error(stderr, error);

    /* mpirun ends the job when one rank returns an error, so none leaves before all is written. */
    comm_barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}

/* Of a launcher's ranks, only the first acts. */
static enum exit_status run_without_mpi(const struct options *options, bool parsed,
                                        const struct error *error, char *const *command_line)
{
    if (!command_is_first())
        return EXIT_PASSED;
    if (!parsed) {
        report_error(stderr, error);
        return EXIT_REFUSED;
    }
    return options->question ? command_about(options)
                             : commands[options->command](options, command_line);
}

int main(int argc, char **argv)
{
    /* A closed pipe and a limit on file size become write errors, which are reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct options options;
    struct error error = {""};
    bool parsed = options_parse(argc, argv, &options, &error);
    enum exit_status status = options.question || command_rows[options.command].without_mpi
                                  ? run_without_mpi(&options, parsed, &error, argv)
                                  : run_under_mpi(&options, parsed, &error, argv);
    options_free(&options);
    return (int)status;
}
