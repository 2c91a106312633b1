# The servers that the tests start beside Carbon.
name: carbon-services
channels:
  - conda-forge
  - nodefaults
dependencies:
  - minio-server=2025.01.20.14.49.07
  - postgresql=18.6
  - mysql-server=9.6.0
  # For the examples of the manual
  - curl=8.23.0
  - jq=1.8.2
