# shellcheck shell=bash
# shellcheck disable=SC2154 # common.sh and cross.sh set root, cross and zig_version
# What the core links in, for each platform: the decoders, and libcrypto's SHA-256 and Ed25519.
# cmake/cross/dependencies.cmake finds them where this file puts them.

# Debian 12's OpenSSL probes an Arm CPU under a SIGILL handler, which a host must be spared.
source_suite=trixie

make_sources() {
  fetch_source "$source_suite" libzstd zstd
  fetch_source "$source_suite" lz4 lz4
  fetch_source "$source_suite" openssl openssl
  # Only for the generated headers. What we use of them is the same on all our platforms.
  if ! (cd openssl && ./Configure linux-generic64 no-apps no-docs no-shared no-tests &&
    make build_generated) >openssl.log 2>&1; then
    cat openssl.log >&2
    die "cannot configure OpenSSL"
  fi
  # The native build's own header-only libraries, without the C library's headers beside them.
  mkdir include
  ln -s /usr/include/{fmt,nlohmann,spdlog} include/
}

make_zstd() {
  local cc=$1 zstd="$cross/sources/zstd/lib"
  local file sources=("$zstd"/common/{entropy_common,error_private,fse_decompress,xxhash,zstd_common}.c
    "$zstd"/decompress/*.[cS])
  mkdir zstd
  for file in "${sources[@]}"; do
    # The other decoder of sequences is for windows larger than any frame of ours.
    "$cc" "${dependency_flags[@]}" -DZSTD_LEGACY_SUPPORT=0 -DZSTD_TRACE=0 -DZSTDLIB_VISIBLE= \
      -DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT -DZSTDERRORLIB_VISIBLE= -c "$file" -o "zstd/${file##*/}.o"
  done
}

make_lz4() {
  mkdir lz4
  "$1" "${dependency_flags[@]}" -DLZ4LIB_VISIBILITY= -c "$cross/sources/lz4/lib/lz4.c" -o lz4/lz4.o
}

make_sha256() {
  local cc=$1 platform=$2 crypto="$cross/sources/openssl/crypto" flavour
  case $platform in
    linux-*arm64) flavour=linux64 ;;
    osx-arm64) flavour=ios64 ;;
    osx-x64) flavour=macosx ;;
    win-x64) flavour=mingw64 ;;
    *-x64) flavour=elf ;;
    *) flavour=none ;;
  esac
  local file sources=("$crypto/sha/sha256.c")
  local flags=(-DOPENSSL_BUILDING_OPENSSL -I"$crypto" -I"$crypto/../include")
  [[ $flavour == none ]] || flags+=(-DSHA256_ASM -DOPENSSL_CPUID_OBJ)
  # The generators ask $CC what it can assemble, and the output's name tells them which hash to write.
  if [[ $flavour == none ]]; then
    # On most other CPUs, OpenSSL looks for instructions under a SIGILL handler.
    sources+=("$crypto"/{cpuid,mem_clr}.c)
  elif [[ $platform == *-arm64 ]]; then
    CC=$cc perl "$crypto/sha/asm/sha512-armv8.pl" $flavour sha256-armv8.S
    CC=$cc perl "$crypto/arm64cpuid.pl" $flavour arm64cpuid.S
    sources+=(sha256-armv8.S arm64cpuid.S "$crypto/armcap.c")
  else
    CC=$cc perl "$crypto/sha/asm/sha512-x86_64.pl" $flavour sha256-x86_64.s
    CC=$cc perl "$crypto/x86_64cpuid.pl" $flavour x86_64cpuid.s
    sources+=(sha256-x86_64.s x86_64cpuid.s "$crypto/cpuid.c" "$crypto/ctype.c")
  fi
  # For Mach-O zig takes no list of exports, so each symbol must be hidden where it is defined.
  # It would export a common symbol even so.
  [[ $platform != osx-* ]] ||
    sed -i 's/^\.globl/.private_extern/; s/^\.comm\s/.zerofill __DATA,__bss,/' ./*.[sS]
  mkdir sha256
  for file in "${sources[@]}"; do
    local first=()
    [[ $file != */cpuid.c || $flavour == none ]] || first=(-include "$root/cmake/cross/run_cpu_detection.h")
    "$cc" "${dependency_flags[@]}" "${flags[@]}" "${first[@]}" -c "$file" -o "sha256/${file##*/}.o"
  done
}

# It checks one signature at an open, so it is built for size.
make_ed25519() {
  local cc=$1 openssl="$cross/sources/openssl" file
  mkdir ed25519
  for file in "$openssl"/crypto/{ec/curve25519,sha/sha512}.c "$root/cmake/private/ed25519.c"; do
    "$cc" "${dependency_flags[@]}" -Os -DOPENSSL_SMALL_FOOTPRINT -DOPENSSL_BUILDING_OPENSSL \
      -I"$openssl/include" -c "$file" -o "ed25519/${file##*/}.o"
  done
}

dependency_flags=(-fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -DNDEBUG)

make_dependencies() {
  say "Building the decoders, SHA-256 and Ed25519 for $1"
  make_zstd "$cross/$1/bin/cc"
  make_lz4 "$cross/$1/bin/cc"
  make_sha256 "$cross/$1/bin/cc" "$1"
  make_ed25519 "$cross/$1/bin/cc"
}

need_sources() {
  need_packages debian-archive-keyring dpkg-dev make perl libfmt-dev libspdlog-dev nlohmann-json3-dev
  once "$cross/sources" "$source_suite $(declare -f make_sources)" make_sources
}

# need_dependencies PLATFORM: after need_sources and need_compiler.
need_dependencies() {
  once "$cross/$1/lib" "$zig_version $(cat "${BASH_SOURCE[0]}" "$root/cmake/private/ed25519.c")" \
    make_dependencies "$1"
}
