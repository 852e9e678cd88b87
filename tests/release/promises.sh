#!/bin/bash
# promises.sh BUILD: builds release 0.1.0 from Git, and programs against it in four languages. They
# must run on BUILD's runtime, with that release's bundles and caches.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/lib/common.sh
source "$here/../../scripts/lib/common.sh"
build=$1
release=bbe5a07
old="$build/release-$release"

if ! git -C "$root" cat-file -e "$release^{commit}"; then
  echo "skipped: this checkout lacks the commit $release"
  exit 77
fi

build_old_release() {
  rm -rf "$old"
  mkdir -p "$old"/{source,java}
  cd "$old"
  git -C "$root" archive $release | tar -xC source
  cmake -S source -B build -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DNATIVEBUNDLE_PACKER=OFF -DNATIVEBUNDLE_WERROR=OFF
  cmake --build build --target nativebundle_runtime nativebundle_jar nativebundle_nuget_restored
  cc -Isource/include -c "$here/old_host.c" -o c.o
  c++ -std=c++20 -Isource/include -c source/tests/programs/probe.cpp -o cpp.o
  javac -cp build/share/java/nativebundle.jar -d java source/tests/java/probe/*.java
  DirectoryBuildPropsPath="$old/build/dotnet/Build.props" dotnet build source/tests/dotnet/Probe \
    --disable-build-servers -p:RunAnalyzers=false --output dotnet
  touch finished
}

# link_with RUNTIME NAME FLAG...: makes NAME/<language>, the old programs on that build's runtime.
link_with() {
  local language
  mkdir "$2"
  for language in c cpp; do
    c++ "$old/$language.o" "$1/runtime/libnativebundle.a" "${@:3}" -o "$2/$language"
  done
  cp -r "$old/dotnet" "$2/app"
  unzip -qoj "$1"/share/nativebundle/nuget/NativeBundle."$(version_of "$1")".nupkg lib/net8.0/NativeBundle.dll -d "$2/app"
  printf '#!/bin/sh\nexec dotnet %q "$@"\n' "$PWD/$2/app/Probe.dll" >"$2/dotnet"
  printf '#!/bin/sh\nexec java -cp %q probe.Probe "$@"\n' "$1/share/java/nativebundle.jar:$old/java" >"$2/java"
  chmod +x "$2"/{dotnet,java}
}

version_of() { sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$1/CMakeCache.txt"; }

# prints TEXT COMMAND...: it says that, and warns of nothing.
prints() {
  local output
  output=$("${@:2}" 2>&1) || true
  [[ $output == *"$1"* && $output != *warning* ]] || die "${*:2} should say '$1', but said: $output"
}

[[ -f $old/finished ]] || (build_old_release)
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
link_with "$old/build" before -larchive -lcrypto -lzstd
link_with "$build" now

for language in c cpp java dotnet; do
  for bundle in plain.nbundle variants.jar signed.nbundle; do
    prints "top 42" "now/$language" "load=$here/format-1/$bundle"
  done
  plain="load=$here/format-1/plain.nbundle"
  NATIVEBUNDLE_CACHE=$scratch/$language prints "top 42" "before/$language" "$plain"
  entry=$(echo "$scratch/$language"/plain.nb-*)
  written=$(stat -c '%i %z' "$entry"/*)
  for check in hash stamp; do
    NATIVEBUNDLE_CACHE=$scratch/$language NATIVEBUNDLE_CACHE_CHECK=$check \
      prints "directory $entry" "now/$language" "$plain"
  done
  [[ $(stat -c '%i %z' "$entry"/*) == "$written" ]] || die "$language wrote the old cache anew"

  for bundle in "$here"/format-2/*.nbundle; do
    prints "it is in format 2, and this release reads up to format 1" "before/$language" "load=$bundle"
    prints "top 42" "now/$language" "load=$bundle"
  done
  echo "$language keeps both promises"
done
