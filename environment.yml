# Programs come from conda-forge, Python packages from PyPI. `make env` creates .conda/ from this.
name: crossbayes
channels:
  - conda-forge
  - nodefaults
dependencies:
  # nutpie and h5py have no build for Python 3.15.
  - python=3.14.8
  - pip=26.2.1
  # Stan
  - cmdstan=2.39.0
  - cxx-compiler=1.11.0
  - make=4.4.1
  # JAGS and NIMBLE. NIMBLE's build holds R at 4.4 and the compiler at GCC 14.
  - jags=4.3.2
  - r-base=4.4.3
  - r-rjags=4_17
  - r-nimble=1.4.1
  - r-jsonlite=2.0.0
  # Oracles and baselines for the tests and benchmarks
  - r-coda=0.19_4.1
  - r-mcmcpack=1.7_1
  - r-survival=3.8_9
  - r-mgcv=1.9_4
  - actionlint=1.7.12
  - pip:
      - -r requirements.lock
