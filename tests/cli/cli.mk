# Which of the bats files `make test` runs, and in what order.

# These check the browser's page, installing, packaging, shared files and the repository's own tools.
# They run with ALL=1, and with CHANGED=1 if they or the inputs listed here have changed.
OCCASIONAL := accept-inputs accept-mxp-rare blame bundle check-rare checkpoint-hosts cuda-build \
    cuda-libraries flags gpu-check gpu-check-limits gpu-check-paths gpu-paths gpu-tools guides \
    install json-detail mxp-levels page peak peers plan-rare plumbing progress recipes \
    repeats-rare shared-files spare
INPUTS_accept-inputs := src/cmd/accept src/cmd/tune src/job/plan.c run/accept.sbatch
INPUTS_accept-mxp-rare := src/cmd/accept src/cmd/report/read src/mxp tests/cli/accept.bash \
    tests/data/faulty_rounds.c
INPUTS_blame := src/cmd/accept tests/cli/accept.bash tests/data/faulty_rounds.c
INPUTS_bundle := 'setup/bundle*' run/slurm-check
INPUTS_check-rare := src/cmd/check src/cmd/accept/past.c src/cmd/doctor src/job tests/cli/check.bash
INPUTS_checkpoint-hosts := $(addprefix src/cmd/accept/,checkpoint.c inventory.c progress.c resume.c) \
    run/accept.sbatch
INPUTS_cuda-build := Makefile setup/find-cuda src/backend/cuda/module.mk tests/data/mock-nvcc
INPUTS_cuda-libraries := run/cuda-libraries
INPUTS_flags := Makefile setup/build-record setup/compiler.mk src/kernel
INPUTS_gpu-check := 'run/gpu-*' run/cusolver-solve.c tests/cli/gpu-check.bash doc/reference/gpu-check.md
INPUTS_gpu-check-limits := $(INPUTS_gpu-check)
INPUTS_gpu-paths := 'src/job/gpu*' src/job/crash.c src/job/session.c src/comm src/lu src/trial \
    src/backend/cuda src/cmd/accept src/cmd/doctor tests/gpu
INPUTS_gpu-check-paths := $(INPUTS_gpu-check) src/job/gpu_paths.c tests/replay/inputs.c
INPUTS_gpu-tools := run/gpu-probe run/gpu-tools.h run/cusolver-solve.c
INPUTS_guides := doc/guides run/accept.sbatch setup/install setup/manual-page src/cmd src/input \
    tests/cli/guides
INPUTS_install := Makefile 'setup/install*' setup/dist setup/manual-page setup/completion.bash \
    setup/check-installation setup/dependencies setup/zydis.mk tests/cli/install.bash 'run/slurm*' \
    run/shakedown.nhc run/nhc.conf 'run/gpu-check*'
INPUTS_json-detail := src/cmd/accept src/cmd/report src/job src/output doc/results.schema.json
INPUTS_mxp-levels := src/kernel src/backend/cpu src/backend/blas src/isa src/mxp src/trial
INPUTS_page := src/cmd/report src/output tests/cli/report.bash tests/data/page-probe.html \
    tests/made-up-results
INPUTS_peers := src/comm src/watchdog src/job/launch.c src/job/session.c tests/cli/peers.bash
INPUTS_peak := src/monitor src/team/peak.c src/trial/trial.c 'run/bench*'
INPUTS_plan-rare := src/cmd/run src/cmd/tune src/cmd/accept src/cmd/report/best_dat.c src/job \
    src/input/cost.c tests/cli/plan.bash
INPUTS_plumbing := .ci/check-layers .ci/run .ci/unchanged Makefile setup/dependencies tests/run \
    'tests/support/*.bash' tests/support/time-starvation tests/cli/support.bash tests/cli/watchdog.bash
INPUTS_progress := src/trial src/monitor src/comm src/job src/output/progress.c src/cmd/accept/batches.c
INPUTS_recipes := include/base.h setup/spack 'setup/*.eb' doc/guides/install.md
INPUTS_repeats-rare := src/cmd/run src/trial src/backend/blas tests/cli/repeats.bash
INPUTS_shared-files := src/job/destination.c 'src/job/*_file.c' src/job/put_back.c src/job/outputs.c
INPUTS_spare := src/input src/job/plan.c src/job/fit.c src/cmd/run

# The longest files start first, so that none is left to run by itself at the end.
LONGEST := audit doctor accept watchdog gpu ceiling report gpu-hang

bats_files = $(patsubst %,tests/cli/%.bats,$(1))
has_changed = $(shell .ci/unchanged $(call bats_files,$(1)) $(INPUTS_$(1)) || echo $(1))
occasional_due = $(if $(ALL),$(OCCASIONAL),$(if $(CHANGED),$(foreach name,$(OCCASIONAL),$(call has_changed,$(name)))))

OTHER_CLI_TESTS = $(call bats_files,$(occasional_due)) \
    $(filter-out $(call bats_files,$(LONGEST) $(OCCASIONAL)),$(wildcard tests/cli/*.bats))
