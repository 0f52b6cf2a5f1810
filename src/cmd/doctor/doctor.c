/* `doctor`: the checks by themselves. */
#include "cmd.h"

#include "cmd/doctor.h"
#include "isa.h"
#include "isa/output.h"

static bool has_usable_options(const struct options *options, struct text *error)
{
    if (options->sizes.count > 1 || (options->sizes.count == 1 && options->sizes.values[0] == 0))
        return fail(error, "doctor takes one size with -n, of at least 1");
    return options->ceilings.count <= 1 || fail(error, "doctor takes one level with --isa");
}

/* Only the BLAS is optional. The native kernels and the GPUs that were taken are always tested. */
static enum backend_kind cpu_backend(const struct options *options)
{
    return options->blas || list_has(options->backends, BACKEND_BLAS) ? BACKEND_BLAS : BACKEND_AUTO;
}

/* The outputs come last, so that a refusal leaves them alone. */
static bool prepare(struct session *session, const struct options *options,
                    struct doctor_sizes *sizes, struct text *error)
{
    const struct launch *launch = &session->launch;
    if (!session_open_connected(session, options, error) || !has_usable_options(options, error))
        return false;

    int64_t backend = cpu_backend(options);
    int64_t n = options->sizes.count > 0 ? options->sizes.values[0] : 0;
    return session_prepare(session, (struct list){&backend, 1}, error) &&
           doctor_choose_sizes(launch, n, sizes, error) &&
           session_open_outputs(session, (struct output_request){.results_file = options->json},
                                error);
}

static enum exit_status audit(struct session *session)
{
    const struct launch *launch = &session->launch;
    struct audit_record found = {0};
    audit_collect(0, launch->hosts.name, &found, launch->world);
    struct trial_record record = {.spec.ceiling = launch->ceiling.isa, .audit = &found};
    if (launch->rank == 0)
        print_trial_ceiling(session->outputs.stream, &record, session->options->quiet);
    return found.breaches > 0 ? EXIT_LIMIT_MISSED : EXIT_PASSED;
}

static enum exit_status carry_out(struct session *session, struct doctor_sizes sizes)
{
    if (session->launch.rank == 0)
        session_write_opening(session, session->launch.ranks);
    enum exit_status status = doctor_run_checks(session, sizes, NULL);
    if (session->launch.ceiling.audited)
        status = worse_status(status, audit(session));
    return session_finish(session, status);
}

enum exit_status command_doctor(const struct options *options)
{
    struct session session;
    struct doctor_sizes sizes;
    struct text error = {""};
    enum exit_status status = EXIT_REFUSED;
    if (prepare(&session, options, &sizes, &error))
        status = carry_out(&session, sizes);
    else
        session_refuse(&session, &error);
    session_close(&session);
    return status;
}
