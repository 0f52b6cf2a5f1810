# All that Shakedown needs, from conda-forge, for users without root:
#
#     micromamba create -f setup/environment.yml    # or: conda env create -f ...
#     micromamba activate shakedown
#     make run
name: shakedown
channels:
  - conda-forge
  - nodefaults
dependencies:
  - make
  - gcc
  - gxx # for nvcc, which takes the first gcc on the path
  - pkg-config
  - openmpi
  - libhwloc
  - jansson
  - openblas
  - zydis
  # For the tests.
  - cmocka
  - bats-core
  - jq
  - jsonschema
