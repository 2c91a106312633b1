# shellcheck shell=bash
# Runs commands of ./run as stages: each is timed, and a failed one does not keep the next from running.

: "${root:?set by the caller}"

# start_stages: the table of times is printed when the script ends, and the script fails if a stage did.
start_stages() {
  stages=$(mktemp -d)
  : >"$stages/times"
  background=
  trap finish_stages EXIT
  trap 'exit 130' INT TERM # pytest ends normally on these, which would let the next stage start
}

# timed ARG...: runs `./run ARG...`.
timed() {
  local TIMEFORMAT='%0R %0U %0S' outcome=passed clock wall user system
  clock=$(mktemp -p "$stages")
  printf '\n== ./run %s\n' "$*"
  # In a shell of its own, or the CPU time of a stage that ends beside it would be counted too.
  (time "$root/run" "$@" 2>&3 3>&-) 3>&2 2>"$clock" || outcome=FAILED
  read -r wall user system < <(tail -n 1 "$clock")
  printf '%7s %7s  %s  ./run %s\n' "$wall" "$((user + system))" "$outcome" "$*" | tee -a "$stages/times"
}

# in_idle_time STAGE...: runs them beside the following ones, in the time in which those wait. Each is a string of ARGs.
in_idle_time() {
  set -m # a process group to end it by; in a session of its own, Linux would ignore the nice
  (
    set +m
    renice --priority 19 --pid "$BASHPID" >/dev/null
    for each in "$@"; do
      read -ra words <<<"$each"
      timed "${words[@]}"
    done
  ) </dev/null >"$stages/log" 2>&1 &
  background=$!
  set +m
}

wait_for_idle_stages() {
  wait "$background"
  background=
  cat "$stages/log"
}

finish_stages() {
  local status=$?
  if [[ -n $background ]]; then
    kill -- "-$background" 2>/dev/null || true
    cat "$stages/log"
  fi
  printf '\n%7s %7s\n' seconds CPU
  cat "$stages/times"
  printf '%7s          in all\n' "$SECONDS"
  if grep -q FAILED "$stages/times"; then status=1; fi
  rm -r "$stages"
  exit "$status"
}
