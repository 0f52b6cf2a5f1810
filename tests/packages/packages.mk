# `make test-packages` installs a tarball in each of the ways that sites do, and runs the result.
# It needs Debian on x86-64, root, and micromamba or CONDA=.
#
#     make test-packages ZYDIS_TARBALLS=FOLDER [SPACK=FOLDER] [PACKAGE_TESTS=FILES]
#
# ZYDIS_TARBALLS holds the two tarballs that the recipes name. SPACK is a copy of Spack, and without
# it Spack's tests are skipped. Spack and EasyBuild run without a network.

PACKAGE_TESTS ?= $(wildcard tests/packages/*.bats)
PACKAGE_TOOLS ?= $(BUILD)/package-tools

# Spack would otherwise download its solver, clingo, and EasyBuild needs cuobjdump, which a toolkit
# may lack. Debian lets only one of Lmod and Environment Modules be installed, so one is unpacked here.
$(PACKAGE_TOOLS)/complete:
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet 'easybuild>=5.4,<6' clingo nvidia-cuda-cuobjdump reframe-hpc
	cd $(@D) && apt-get -qq download environment-modules && dpkg --extract ./*.deb modules
	touch $@

.PHONY: test-packages
test-packages:
	@setup/dependencies install build blas run test fresh slurm packages
	@$(MAKE) --no-print-directory $(JOBS) all $(PACKAGE_TOOLS)/complete
	@PACKAGE_TOOLS='$(abspath $(PACKAGE_TOOLS))' CONDA='$(CONDA)' TEST_JOBS=1 TEST_SECONDS=3600 \
	    tests/run $(PACKAGE_TESTS)
