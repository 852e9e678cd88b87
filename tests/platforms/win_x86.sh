# shellcheck shell=bash
# shellcheck disable=SC2154 # run.sh sets these
# The 32-bit Windows core, under a Wine of its own.

# shellcheck source=scripts/lib/kit.sh
source "$root/scripts/lib/kit.sh"

start_wine32() {
  export WINELOADER="$tools/wine32/usr/lib/wine/wine" WINESERVER="$tools/wine32/usr/lib/wine/wineserver32"
  export WINEPREFIX="$scratch/prefix" WINEARCH=win32 WINEDEBUG=-all
  unset TMPDIR DISPLAY DOTNET_ROOT
  mkdir prefix
  trap '"$WINESERVER" --kill; "$WINESERVER" --wait; rm -rf "$scratch"' EXIT
  "$WINESERVER" --persistent=600 &>wine.log </dev/null
  WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=" "$WINELOADER" wineboot &>>wine.log </dev/null
  export WINEDLLOVERRIDES=winedbg.exe= NATIVEBUNDLE_TMPDIR=$WINETMP
}

test_c_and_dotnet_run_on_32_bit_windows() {
  needs_core win-x86
  build_with_package dotnet/ChainApp.csproj --output app --runtime win-x86 -p:WithCores=true
  start_wine32
  local probe=(timeout 120 "$WINELOADER" "$fixtures/programs/win-x86/probe.exe")
  pack out "$fixtures/win-x86/top.dll"
  make_key ours
  make_key theirs
  succeeds "$nbpack" sign out --key ours.pem
  succeeds "${probe[@]}" "$(<ours.pub)" out
  says "platform win-x86" "value 123"
  fails "${probe[@]}" "$(<theirs.pub)" out
  says "error untrusted"
  local start
  for start in fills uses; do
    NATIVEBUNDLE_CACHE=$(windows_path "$scratch/cache") NATIVEBUNDLE_CACHE_CHECK=stamp succeeds "${probe[@]}" out
    [[ $output == *"cached 1"* ]] || die "not from the cache that it $start"
  done
  same "what the sweeps have left" "$(names_in temp)" ""

  pack chain.nbundle "$fixtures/win-x86/top.dll"
  succeeds timeout 120 "$WINELOADER" app/ChainApp.exe chain.nbundle
  says "platform win-x86" "value 123"
}
