# shellcheck shell=bash
# shellcheck disable=SC2154 # run.sh sets these
# Builds the libraries and programs that the other suites run, into $fixtures.

sources="$here/fixtures"
warnings=(-Wall -Wextra -Werror)

# build_chain PLATFORM [FLAG...]: top and top_jni need middle, which needs base. No run paths.
build_chain() {
  local cc=("$cross/$1/bin/cc" "${warnings[@]}" "${@:2}" -I"$jdk/include" -I"$jdk/include/linux")
  local step name needs
  mkdir "$1"
  for step in base: middle:base top:middle top_jni:middle; do
    name=${step%:*} needs=${step#*:}
    local source="$sources/$name.c"
    case $1 in
      win-*) "${cc[@]}" -shared "$source" -o "$1/$name.dll" ${needs:+"$1/$needs.lib"} ;;
      osx-*)
        "${cc[@]}" -shared "$source" -o "$1/lib$name.dylib" -install_name "@rpath/lib$name.dylib" \
          ${needs:+"$1/lib$needs.dylib"}
        ;;
      *)
        # Only a library that uses its C library says which one it is for.
        "${cc[@]}" -shared "$source" "$sources/uses_libc.c" -o "$1/lib$name.so" \
          "-Wl,-soname,lib$name.so" ${needs:+"$1/lib$needs.so"}
        ;;
    esac
  done
}

build_windows_oddities() {
  local cc=("$cross/win-x64/bin/cc") link=("$tools/zig/bin/zig" lld-link -dll -noentry)
  mkdir older delayed win-x86
  "${cc[@]}" -shared "$sources/base.c" -o "$scratch/changed.dll" -Wl,--out-implib,"$scratch/changed.lib"
  "${cc[@]}" -shared "$sources/both.c" -o older/both.dll "$scratch/changed.lib" win-x64/middle.lib
  "${cc[@]}" -shared -Dbase_value=older_value "$sources/base.c" -o older/changed.dll

  cp win-x64/{base,middle}.dll delayed/
  "${cc[@]}" -c "$sources/top.c" -o "$scratch/top.obj"
  "${cc[@]}" -c "${warnings[@]}" "$sources/delay_helper.c" -o "$scratch/helper.obj"
  printf '%s\n' 'LIBRARY kernel32.dll' EXPORTS ExitProcess GetProcAddress LoadLibraryA >"$scratch/k.def"
  "$tools/zig/bin/zig" dlltool -m i386:x86-64 -d "$scratch/k.def" -l "$scratch/kernel32.lib"
  "${link[@]}" -out:delayed/top.dll -export:top_value -delayload:middle.dll \
    "$scratch"/{top.obj,helper.obj,kernel32.lib} win-x64/middle.lib

  # Linked by hand, because zig would first build a whole 32-bit C library.
  "${cc[@]}" -target x86-windows-gnu -c "$sources/base.c" -o "$scratch/base.obj"
  "${link[@]}" -out:win-x86/base.dll -export:base_value -safeseh:no "$scratch/base.obj"
}

build_programs() {
  local platform
  mkdir programs
  for platform in linux-x64 linux-arm64 linux-musl-x64 win-x64; do
    local cc=("$cross/$platform/bin/cc" "${warnings[@]}" -dynamic) folder="programs/$platform" suffix=
    [[ $platform != win-* ]] || suffix=.exe
    mkdir "$folder"
    unzip -qj "$jar" "META-INF/nativebundle-core/core-$platform-????????/*" -d "$folder"
    # shellcheck disable=SC2016 # the loader expands this
    "${cc[@]}" -I"$root/include" "$sources/probe.c" "$folder"/*core.* -Wl,-rpath,'$ORIGIN' \
      -o "$folder/probe$suffix"
    "${cc[@]}" "$sources/cpu_detection.c" "$cross/$platform"/lib/sha256/*.o \
      -o "$folder/cpu_detection$suffix"
    [[ $platform == win-* ]] || "${cc[@]}" "$sources/open_in_order.c" -o "$folder/open_in_order"
  done
}

build_layer_tests() {
  local cxx="$cross/win-x64/bin/c++" file
  mkdir "$scratch/include"
  ln -s /usr/include/doctest "$scratch/include/"
  # One unit, since the headers take most of the time.
  for file in "$root"/runtime/os/windows/*.cpp "$here"/windows/*.cpp; do
    printf '#include "%s"\n' "$file"
  done >"$scratch/all.cpp"
  "$cxx" -std=c++20 -O0 -fno-sanitize=undefined "${warnings[@]}" -I"$root/runtime" \
    -I"$root/include" -isystem "$scratch/include" -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN \
    -c "$scratch/all.cpp" -o "$scratch/all.obj"
  "$cxx" "$scratch/all.obj" -ladvapi32 -lbcrypt -lntdll -o programs/win-x64/layer_tests.exe
}

# build_dotnet_app OUT ARGUMENT...
build_dotnet_app() {
  # Our package keeps its version from build to build, so it must not reach a lasting folder.
  dotnet build "$here/dotnet/ChainApp.csproj" --configuration Release --verbosity quiet \
    -clp:NoSummary -p:RunAnalyzers=false -p:ArtifactsPath="$scratch/artifacts" \
    -p:RestorePackagesPath="$scratch/packages" -p:RestoreAdditionalProjectSources="$feed" \
    -p:RestoreAdditionalProjectFallbackFolders="$tools/nuget" --output "$@"
}

build_apps() {
  javac --release 8 -Xlint:all,-options -Werror -cp "$jar" -d java "$here/java/ChainApp.java"
  build_dotnet_app dotnet
  build_dotnet_app dotnet-arm64 --runtime linux-arm64
  build_dotnet_app dotnet-musl --runtime linux-musl-x64
  mkdir for-musl
  ln -s /usr/lib/x86_64-linux-gnu/{libstdc++.so.6,libgcc_s.so.1} for-musl/
  "$cross/linux-musl-x64/bin/cc" -shared "${warnings[@]}" "$sources/glibc_gaps.c" \
    -o for-musl/ld-linux-x86-64.so.2
}

build_fixtures() {
  rm -rf "$fixtures"
  mkdir -p "$fixtures" "$tools/nuget"
  cd "$fixtures" || exit
  jdk=$(jdk_home)
  local platform
  for platform in "${cross_platforms[@]}"; do
    build_chain "$platform"
  done
  mkdir rival linux-x86
  (cd rival && build_chain linux-musl-x64 -DBASE_VALUE=9 && build_chain win-x64 -DBASE_VALUE=9)
  cc -m32 -shared -nostdlib -fPIC "$sources/base.c" -o linux-x86/libbase.so
  build_windows_oddities
  build_programs
  build_layer_tests
  build_apps
}
