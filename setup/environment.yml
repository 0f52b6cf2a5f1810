# What Shakedown needs, from conda-forge, for users without root.
# conda-forge has no Zydis, so for --isa-audit the build compiles it from its source.
#
#     micromamba create -f setup/environment.yml    # or: conda env create -f ...
#     micromamba activate shakedown
#     git clone --recursive --branch v4.1.1 https://github.com/zyantific/zydis.git ~/zydis
#     make run ZYDIS_SOURCE=~/zydis
name: shakedown
channels:
  - conda-forge
  - nodefaults
dependencies:
  - make
  - gcc=12 # nvcc refuses one that is newer than it knows
  - gxx=12
  - sysroot_linux-64=2.28 # so that the program runs on a glibc as old as that
  - pkg-config
  - openmpi
  - libhwloc
  - libxml2-devel # hwloc's pkg-config file names it
  - jansson
  - openblas
  # For the tests.
  - cmocka
  - bats-core
  - jq
  - jsonschema
