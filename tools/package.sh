# shellcheck shell=bash
# Makes a Carbon that needs neither the checkout nor the toolchain: the program, and beside it the libraries that it
# loads from the toolchain. Only glibc comes from the system.

: "${root:?set by ./run}"

# stage FOLDER: fills a new folder with bin/, lib/carbon/ and share/doc/carbon/.
stage() {
  local program=$root/build/release/bin/carbon libraries=$1/lib/carbon docs=$1/share/doc/carbon name file files=()
  build release carbon
  rm -rf "$1"
  mkdir -p "$1/bin" "$libraries" "$docs"
  cp "$program" "$1/bin/"
  while read -r name _ file _; do
    [[ -n $file && $(realpath "$file") == "$(realpath "$CARBON_TOOLCHAIN")"/* ]] || continue
    cp --dereference "$file" "$libraries/$name"
    files+=("$file")
  done < <(env -u LD_LIBRARY_PATH ldd "$program")
  # shellcheck disable=SC2016 # the loader expands $ORIGIN
  patchelf --force-rpath --set-rpath '$ORIGIN/../lib/carbon' "$1/bin/carbon"
  # shellcheck disable=SC2016
  patchelf --force-rpath --set-rpath '$ORIGIN' "$libraries"/*
  "$CARBON_TOOLCHAIN/bin/$(uname -m)-conda-linux-gnu-strip" --strip-debug "$1/bin/carbon"
  cp -r "$root/LICENSE" "$root/README.md" "$root/docs" "$docs/"
  python "$root/tools/notices.py" "$CARBON_TOOLCHAIN" "${files[@]}" >"$docs/THIRD-PARTY.txt"
}

package() {
  build release carbon
  local name
  name=$("$root/build/release/bin/carbon" --version | tr ' ' -)-linux-$(uname -m)
  stage "$root/build/package/$name"
  tar --create --gzip --owner=0 --group=0 --file "$root/build/$name.tar.gz" --directory "$root/build/package" "$name"
  echo "$root/build/$name.tar.gz"
}

# install_into PREFIX. Files are replaced and not rewritten, so a Carbon that is running from there goes on.
install_into() {
  [[ -n $1 ]] || fail "say where, as in ./run install ~/.local"
  if ! mkdir -p "$1" || [[ ! -w $1 ]]; then fail "cannot write to $1"; fi
  stage "$root/build/package/install"
  rm -rf "$1/lib/carbon" "$1/share/doc/carbon"
  cp -r --remove-destination "$root/build/package/install/." "$1/"
  echo "Installed $1/bin/carbon"
}
