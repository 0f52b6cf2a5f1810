# The GPU module and its tests on conda-forge's CUDA 12. Each release gets an environment and a build.

.PHONY: test-cudas

CUDAS ?= 12.1 12.9
CUDA_ENVIRONMENTS ?= $(BUILD)/conda/cuda
CUDA_TESTS = $(if $(filter command,$(origin TESTS)),$(TESTS), \
    $$build/tests/mpi/test_gpu tests/cli/gpu.bats tests/cli/install.bats)

.PRECIOUS: $(CUDA_ENVIRONMENTS)/%/bin/nvcc
$(CUDA_ENVIRONMENTS)/%/bin/nvcc:
	$(CONDA) create --yes --quiet --prefix "$(abspath $(CUDA_ENVIRONMENTS)/$*)" --override-channels \
	    --channel conda-forge cuda-version=$* cuda-nvcc cuda-cudart-dev libcublas-dev libcusolver-dev

test-cudas: $(CUDAS:%=$(CUDA_ENVIRONMENTS)/%/bin/nvcc)
	@status=0; for cuda in $(CUDAS); do \
	    build=$(BUILD)/cuda-$$cuda; \
	    $(MAKE) --no-print-directory test BUILD=$$build CFLAGS='$(CFLAGS) -Werror' CUDA_HOME= \
	        NVCC="$(abspath $(CUDA_ENVIRONMENTS))/$$cuda/bin/nvcc" TESTS="$(CUDA_TESTS)" || status=1; \
	done; exit $$status
