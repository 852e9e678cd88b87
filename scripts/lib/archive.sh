# shellcheck shell=bash
# shellcheck disable=SC2154 # common.sh sets tools
# Debian's sources, and its packages for other CPUs, fetched without changing this system's apt.

# use_archive TYPE SUITE ARCHITECTURE: points this shell's apt at one part of the archive, on the
# system's own mirror. TYPE is deb or deb-src. Call it in a subshell.
use_archive() {
  local state="$tools/apt/$1-$2-$3" mirror
  # shellcheck disable=SC2016 # apt expands this
  local find_mirror=(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian')
  [[ -n $("${find_mirror[@]}") ]] || as_root apt-get -qq update
  mirror=$("${find_mirror[@]}" | sed -n 1p)
  [[ -n $mirror ]] || die "apt has no Debian mirror among its sources"
  mkdir -p "$state/lists/partial" "$state/archives/partial" "$state/empty"
  echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" \
    >"$state/sources.list"
  cat >"$state/apt.conf" <<END
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "$state/empty";
Dir::State::Lists "$state/lists";
Dir::State::Status "/dev/null";
Dir::Cache "$state";
APT::Architecture "$3";
APT::Architectures { "$3"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
END
  export APT_CONFIG="$state/apt.conf"
  apt-get -qq update
}

# fetch_source SUITE PACKAGE FOLDER: unpacks the newest source of PACKAGE as FOLDER.
fetch_source() (
  use_archive deb-src "$1" amd64
  # A mirror can list a security update before it has the files.
  local version
  for version in $(apt-cache showsrc --only-source "$2" | sed -n 's/^Version: //p' | sort -rV); do
    if apt-get -qq source --download-only "$2=$version" 2>"$3.log"; then
      say "Unpacking the source of $2 $version"
      dpkg-source --no-check --extract "$2_${version#*:}.dsc" "$3" >>"$3.log"
      rm "$2"_*
      return
    fi
  done
  cat "$3.log" >&2
  die "cannot download the source of $2 from Debian $1"
)

# unpack_packages SUITE ARCHITECTURE PACKAGE...: unpacks just these packages into this folder.
unpack_packages() (
  use_archive deb "$1" "$2"
  apt-get -qq download "${@:3}"
  local file
  for file in *.deb; do
    dpkg-deb --extract "$file" .
    rm "$file"
  done
)
