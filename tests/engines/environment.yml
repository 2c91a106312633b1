# What the engine tests need beyond the toolchain.
name: carbon-engines
channels:
  - conda-forge
  - nodefaults
dependencies:
  - maven=3.9.16
  - openjdk=17.0.18
