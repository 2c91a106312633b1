# shellcheck shell=bash
# Installs the DuckDB that carbon-engine is built with and loads. Its makers publish it as a library on npm, and as
# source, with the headers, on PyPI.

: "${root:?set by ./run}" "${cache:?set by setup.sh}"

duckdb_version=2.0.0
duckdb_npm_version=$duckdb_version-r.1

# fetch_duckdb FOLDER
fetch_duckdb() {
  echo "Installing DuckDB $duckdb_version into $1"
  local work=$1/work arch=x64 source
  [[ $(uname -m) == aarch64 ]] && arch=arm64
  mkdir -p "$work" "$1/lib" "$1/include"
  create_environment "$work/node" "$root/tools/npm.yml"
  cd "$work" || exit
  PATH=$work/node/bin:$PATH npm pack --silent "@duckdb/node-bindings-linux-$arch@$duckdb_npm_version" >/dev/null
  tar --extract --file duckdb-node-bindings-*.tgz
  cp package/libduckdb.so "$1/lib/"

  local pip=("$CARBON_TOOLCHAIN/bin/python" -m pip --quiet --disable-pip-version-check)
  "${pip[@]}" download --no-deps --no-binary duckdb "duckdb==$duckdb_version"
  tar --extract --file "duckdb-$duckdb_version.tar.gz"
  source=duckdb-$duckdb_version/external/duckdb
  cp -r "$source/src/include/." "$1/include/"
  cp "duckdb-$duckdb_version/LICENSE" "$1/"
  cd "$1" || exit
  rm -rf "$work"
}

use_duckdb() {
  use_toolchain
  export CARBON_DUCKDB=$cache/duckdb-$duckdb_npm_version
  install_once "$CARBON_DUCKDB" fetch_duckdb "$CARBON_DUCKDB"
}
