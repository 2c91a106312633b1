# What fetches packages from npm.
name: carbon-npm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=24.16.0
