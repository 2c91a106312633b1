# The toolchain and the C++ libraries. ./run installs them into a cache outside the checkout.
name: carbon
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - gxx_linux-64=15.3.0
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  # Libraries
  - cli11=2.7.2
  - fmt=12.1.0
  - jwt-cpp=0.7.2
  - libboost-devel=1.91.0
  - libcurl=8.23.0
  - libdeflate=1.26
  - libsqlite=3.54.1
  - libutf8proc=2.11.3
  - mimalloc=3.2.7
  - openssl=3.6.5
  - pugixml=1.15
  - spdlog=1.17.0
  - tomlplusplus=3.3.0
  - zstd=1.5.7
  # Tests
  - gtest=1.17.0
  - rapidcheck=2023.4.13
  - python=3.12.15
  - pip=26.2.1
  # Lint
  - clang-22=22.1.5
  - clang-tools=22.1.0
  - ruff=0.16.9
  - shellcheck=0.11.0
