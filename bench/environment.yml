# What the benchmarks run beside Carbon.
name: carbon-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nginx=1.31.1
  - seaweedfs=4.18
  - wrk=4.2.0
