/* `doctor`: the checks by themselves. */
#include "command.h"

#include "comm.h"
#include "examination.h"
#include "monitor.h"

static bool has_usable_options(const struct options *options, struct error *error)
{
    if (options->sizes.count > 1 || (options->sizes.count == 1 && options->sizes.values[0] == 0))
        return fail(error, "doctor takes one size with -n, of at least 1");
    return options->ceilings.count <= 1 || fail(error, "doctor takes one level with --isa");
}

/* The native kernels are tested whatever is asked for, and so are the GPUs that were taken. */
static enum backend_kind cpu_backend(const struct options *options)
{
    bool blas = options->blas;
    for (int64_t i = 0; i < options->backends.count; i++)
        blas |= options->backends.values[i] == BACKEND_BLAS;
    return blas ? BACKEND_BLAS : BACKEND_AUTO;
}

/* The outputs come last, so that a refusal leaves them alone. */
static bool prepare(struct session *session, const struct options *options,
                    struct examination_sizes *sizes, struct error *error)
{
    const struct launch *launch = &session->launch;
    if (!session_open_connected(session, options, error) ||
        !comm_all_ok(launch->rank != 0 || has_usable_options(options, error), error, launch->world))
        return false;

    int64_t backend = cpu_backend(options);
    int64_t n = options->sizes.count > 0 ? options->sizes.values[0] : 0;
    return session_prepare(session, (struct list){&backend, 1}, error) &&
           examination_choose(launch, n, sizes, error) &&
           session_open_outputs(session, (struct output_request){.results_file = options->json},
                                error);
}

static enum exit_status audit(struct session *session)
{
    const struct launch *launch = &session->launch;
    struct audit_record found = {0};
    audit_collect(0, launch->host_name, &found, launch->world);
    struct trial_record record = {.spec.ceiling = launch->ceiling.isa, .audit = &found};
    if (launch->rank == 0)
        report_trial_ceiling(session->outputs.stream, &record, session->options->quiet);
    return found.breaches > 0 ? EXIT_LIMIT_MISSED : EXIT_PASSED;
}

static enum exit_status carry_out(struct session *session, struct examination_sizes sizes,
                                  char *const *command_line)
{
    if (session->launch.rank == 0)
        session_write_opening(session, command_line, session->launch.ranks);
    struct examination result = examination_run(session, sizes);
    if (session->launch.ceiling.audited)
        result.status = worse_status(result.status, audit(session));
    return session_finish(session, result.status);
}

enum exit_status command_doctor(const struct options *options, char *const *command_line)
{
    struct session session;
    struct examination_sizes sizes;
    struct error error = {""};
    enum exit_status status = EXIT_REFUSED;
    if (prepare(&session, options, &sizes, &error))
        status = carry_out(&session, sizes, command_line);
    else
        session_refuse(&session, &error);
    session_close(&session);
    return status;
}
