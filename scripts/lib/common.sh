# shellcheck shell=bash
# What every script needs: where things are, and how to install what is missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034 # used by the scripts that source this file
build="$root/build"
# Toolchains and built dependencies outlive a checkout.
tools="${NATIVEBUNDLE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/nativebundle-tools}"

say() { printf '\n== %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

as_root() {
  if [[ $EUID -eq 0 ]]; then
    "$@"
  else
    command -v sudo >/dev/null || die "this needs root, and there is no sudo: $*"
    sudo "$@"
  fi
}

# need_packages NAME...: installs those of these Debian packages that are missing.
need_packages() {
  command -v apt-get >/dev/null ||
    die "this script installs with apt-get. Install the equivalents of these, and use cmake: $*"
  local name missing=()
  for name in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null) == installed* ]] ||
      missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  as_root apt-get -qq update
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=600 install --no-install-recommends "${missing[@]}"
}

# need_conda FOLDER ARGUMENT...: installs conda-forge packages into $tools/FOLDER, once.
need_conda() {
  local prefix="$tools/$1"
  shift
  [[ -f $prefix/.installed && $(<"$prefix/.installed") == "$*" ]] && return 0
  command -v micromamba >/dev/null ||
    die "micromamba is needed to install '$*' from conda-forge. Install it and run this again."
  say "Installing $* into $prefix"
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
  printf '%s' "$*" >"$prefix/.installed"
}
