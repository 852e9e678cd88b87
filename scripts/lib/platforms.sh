# shellcheck shell=bash
# shellcheck disable=SC2154 # common.sh sets root and tools
# What scripts/dist and the tests of other platforms need.

# shellcheck source=scripts/lib/archive.sh
source "$root/scripts/lib/archive.sh"
# shellcheck source=scripts/lib/cross.sh
source "$root/scripts/lib/cross.sh"
# shellcheck source=scripts/lib/cross_dependencies.sh
source "$root/scripts/lib/cross_dependencies.sh"

need_toolchain() {
  need_compiler "$1"
  need_dependencies "$1"
}

setup_cross_builds() {
  need_packages cmake ninja-build
  need_conda zig "zig=$zig_version"
  need_sources
  for_each_platform need_toolchain
}

# Just what the JVM links to: the tests need no fonts, sound or certificates.
arm64_jre=(openjdk-17-jre-headless libc6 libgcc-s1 libstdc++6 zlib1g)

make_arm64_jre() {
  say "Unpacking an arm64 JRE"
  unpack_packages bookworm arm64 "${arm64_jre[@]}"
  # Its links into /etc are absolute.
  local link
  while IFS= read -r -d '' link; do
    ln -sfnr ".$(readlink "$link")" "$link"
  done < <(find . -type l -lname '/*' -print0)
}

make_nuget_packages() {
  say "Downloading ONNX Runtime and SkiaSharp"
  cp "$root/tests/platforms/packages.proj" .
  dotnet restore packages.proj --packages . --verbosity quiet --disable-build-servers
}

setup_platforms_tests() {
  need_packages wine wine64 qemu-user musl llvm jq unzip doctest-dev
  need_conda windows --platform win-64 openjdk=17 dotnet-runtime=8
  once "$tools/arm64" "${arm64_jre[*]}" make_arm64_jre
  once "$tools/nuget-runtimes" "$(<"$root/tests/platforms/packages.proj")" make_nuget_packages
}

# tidy_for TARGET HEADERS FILE...: clang-tidy for another OS, against zig's headers for it.
tidy_for() {
  local target=$1 headers="$tools/zig/lib/zig/libc/include/$2" jdk
  shift 2
  jdk=$(jdk_home)
  local file flags
  for file in "$@"; do
    # zig's own libc++ is too new for this clang.
    flags=(-std=c++20 -isystem /usr/lib/llvm-14/include/c++/v1)
    [[ $file != *.c ]] || flags=()
    clang-tidy-14 --quiet "$file" -- -target "$target" -nostdlibinc "${flags[@]}" \
      -idirafter "$headers" -idirafter "$tools/lint-headers" -I"$root/runtime" -I"$root/include" \
      -isystem "$jdk/include" -isystem "$jdk/include/linux" -D_UCRT
  done
}

# What the native build does not compile.
lint_platforms() {
  need_packages clang-tidy-14 libc++-14-dev doctest-dev
  need_conda zig "zig=$zig_version"
  once "$tools/lint-headers" doctest ln -s /usr/include/doctest .
  say "clang-tidy, for Windows and macOS"
  local fixtures="$root/tests/platforms/fixtures"
  tidy_for x86_64-w64-windows-gnu any-windows-any "$root"/runtime/os/windows/*.cpp \
    "$root"/tests/platforms/windows/*.cpp "$fixtures/delay_helper.c"
  tidy_for arm64-apple-macos13 any-macos-any "$root"/runtime/os/macos/*.cpp \
    "$root"/cmake/cross/*.cpp "$fixtures"/{base,both,cpu_detection,middle,open_in_order}.c \
    "$fixtures"/{glibc_gaps,probe,top,top_jni,uses_libc}.c
}
