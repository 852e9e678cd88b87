# shellcheck shell=bash
# shellcheck disable=SC2154 # run.sh sets these
# The six cores, as they lie in the JAR, read with LLVM's tools.

# core_of PLATFORM: unpacks it, and prints its path.
core_of() {
  unzip -qoj "$jar" "META-INF/nativebundle-core/core-$1-????????/*" -d "$1"
  echo "$1"/*core.*
}

test_the_jar_the_package_and_nbpack_carry_the_same_six_cores() {
  same "cores in the JAR" "$(unzip -Z1 "$jar" | grep -c 'nativebundle_core\.')" 6
  unzip -qj "$feed"/NativeBundle.[0-9]*.nupkg 'lib/*/NativeBundle.dll'
  local platform
  for platform in "${cross_platforms[@]}"; do
    cmp "$(core_of "$platform")" "$(core_file "$platform")"
    cmp "$build/dist/share/nativebundle/cores/core-$platform"-????????/* "$(core_file "$platform")"
    perl -0777 -e '$assembly = <>; $core = <>; exit(index($assembly, $core) < 0)' \
      NativeBundle.dll "$(core_file "$platform")" || die "the package lacks the $platform core"
  done
}

test_each_core_is_at_most_1200_kb_and_names_no_build_folder() {
  local platform core
  for platform in "${cross_platforms[@]}"; do
    core=$(core_of "$platform")
    stat -c '%n: %s bytes' "$core"
    (($(stat -c %s "$core") <= 1200000)) || die "$core is too large"
    ! grep -qF -e "$root/" -e "$tools/" "$core" || die "$core holds a path of this machine"
  done
}

test_each_core_needs_only_libraries_of_its_os() {
  local -A allowed=(
    ['linux-x64']='lib(c|m)\.so\.6|libdl\.so\.2|libpthread\.so\.0|ld-linux-x86-64\.so\.2'
    ['linux-arm64']='lib(c|m)\.so\.6|libdl\.so\.2|libpthread\.so\.0|ld-linux-aarch64\.so\.1'
    ['linux-musl-x64']='libc\.so'
    ['win-x64']='(kernel32|ntdll|advapi32|bcrypt|api-ms-win-crt-.*)\.dll'
    ['osx-arm64']='/usr/lib/libSystem\.B\.dylib'
    ['osx-x64']='/usr/lib/libSystem\.B\.dylib'
  )
  local platform needed
  for platform in "${cross_platforms[@]}"; do
    # For Mach-O the list has the library's own name too.
    needed=$(llvm-readobj --needed-libs "$(core_of "$platform")" |
      sed -n '\|^  @rpath/libnativebundle_core|d; s/^  //p')
    same "other imports of $platform" "$(grep -vixE "${allowed[$platform]}" <<<"$needed" || true)" ""
    [[ -n $needed ]] || die "no imports were read for $platform"
  done
}

test_the_glibc_cores_need_glibc_2_17_at_most() {
  local platform newest
  for platform in linux-x64 linux-arm64; do
    newest=$(llvm-readelf --version-info "$(core_of $platform)" | grep -oP 'GLIBC_\K\S+?(?=\)|\s)' |
      sort -V | tail -1)
    same "newer of 2.17 and $platform's $newest" "$(printf '%s\n' "$newest" 2.17 | sort -V | tail -1)" 2.17
  done
}

test_the_linux_cores_need_no_executable_stack_or_static_tls() {
  local platform
  for platform in linux-x64 linux-arm64 linux-musl-x64; do
    succeeds llvm-readelf --program-headers --dynamic "$(core_of $platform)"
    grep -qE 'GNU_STACK.* RW +0' <<<"$output" || die "$platform asks for an executable stack"
    [[ $output != *STATIC_TLS* ]] || die "$platform uses static TLS"
    says NODELETE
  done
}

test_the_macos_cores_run_on_13_and_the_arm64_one_is_signed() {
  succeeds llvm-objdump --macho --private-headers "$(core_of osx-x64)"
  says X86_64 "minos 13.0"
  succeeds llvm-objdump --macho --private-headers "$(core_of osx-arm64)"
  says ARM64 "minos 13.0" LC_CODE_SIGNATURE
}

exports_of() {
  case $1 in
    *.dll) llvm-readobj --coff-exports "$1" | sed -n 's/^  Name: //p' ;;
    # zig exports these two names of the image's own header, and has no option against it.
    *.dylib)
      llvm-objdump --macho --exports-trie "$1" | sed -n 's/^0x\w* *_//p' |
        grep -vx -e __dso_handle -e _mh_dylib_header
      ;;
    *) llvm-nm --dynamic --defined-only --format=just-symbols "$1" ;;
  esac | sort
}

test_each_core_exports_the_c_abi_and_nothing_else() {
  local platform expected
  expected=$({
    grep -oP '^NB_API [^(]*\b\Knb_\w+(?=\()' "$root/include/nativebundle/nativebundle.h" |
      grep -vxE 'nb_(open|describe)(_memory)?'
    printf '%s\n' JNI_OnLoad JNI_OnUnload nb_cache_core_for_shim
  } | sort)
  for platform in "${cross_platforms[@]}"; do
    same "exports of $platform" "$(exports_of "$(core_of "$platform")")" "$expected"
  done
}
