# shellcheck shell=bash
# shellcheck disable=SC2154 # run.sh sets these
# A .NET Standard 2.0 wrapper with embedded bundles, in a net48 app on Mono and in one for .NET 8.

# shellcheck source=scripts/lib/kit.sh
source "$root/scripts/lib/kit.sh"

# build_app FRAMEWORK: into app/. The wrapper's library has a name that Mono would never try.
build_app() {
  cp "$fixtures"/linux-x64/lib{middle,base}.so .
  cc -shared -fPIC "$sources/top.c" -L. -lmiddle -Wl,-soname,libtop.so.3 -o libtop.so.3
  cc -shared -fPIC "$root/tests/dotnet/native/text.c" -o libtext.so
  cc -shared -fPIC -DBASE_VALUE=7 -Dbase_value=number "$sources/base.c" -o libnumber.so.2
  cc -shared -fPIC -DBASE_VALUE=666 -Dbase_value=number "$sources/base.c" -o libnumber.so
  cc -shared -fPIC "$sources/base.c" -o libdriver.so
  cc -shared -fPIC "$sources/middle.c" -L. -ldriver -o libgpu.so
  pack chain.nbundle libtop.so.3 libgpu.so --plugin libgpu.so --system libdriver.so "$fixtures/linux-arm/libtop.so"
  succeeds "$nbpack" build libtext.so -o text.nbundle
  succeeds "$nbpack" build libnumber.so libnumber.so.2 --alias number=libnumber.so.2 --name number -o base.nbundle
  make_key ours
  make_key theirs
  succeeds "$nbpack" sign text.nbundle --key ours.pem
  rm ./*.so*
  build_with_package standard/App --framework "$1" --output app -p:Bundles="$scratch"
  mkdir system
  echo 'int top_value(void) { return 666; }' | cc -shared -fPIC -x c - -o system/libtop.so
  export LD_LIBRARY_PATH="$scratch/system" DOTNET_EnableDiagnostics=0
}

# runs_from_the_bundles COMMAND...
runs_from_the_bundles() {
  succeeds "$@" ours.pub
  says "value 123" "gpu failed" "libdriver.so is not on this system" "package 7" "text 1 True True" "mapped $scratch/temp/nativebundle-"
  same leftovers "$(names_in temp)" ""
  fails "$@" theirs.pub
  says "Untrusted "
  NATIVEBUNDLE_MEMORY=always succeeds "$@" ours.pub
  says "value 123"
  local start
  for start in fills uses; do
    NATIVEBUNDLE_CACHE=$scratch/cache succeeds "$@" ours.pub
    [[ $output == *"mapped $scratch/cache/"* ]] || die "not from the cache that it $start"
  done
}

test_a_net48_app_on_mono_runs_a_netstandard_wrapper() {
  build_app net48
  runs_from_the_bundles mono app/App.Standard.exe
  grep -qa core-linux-arm- app/Wrapper.Standard.dll || die "the wrapper lacks the core that its bundle needs"

  NATIVEBUNDLE_VARIANT=chain=absent fails mono app/App.Standard.exe ours.pub
  says "nativebundle: warning:" "a bundle that failed to load"
  lacks 666
  NATIVEBUNDLE_VARIANT=chain=absent succeeds mono app/App.Standard.exe ours.pub again
  says "value 123"
  NATIVEBUNDLE_TMPDIR=$scratch/absent fails mono app/App.Standard.exe ours.pub
  says "nativebundle: warning:" "a bundle that failed to load"
  lacks 666
}

test_a_dotnet_8_app_runs_a_netstandard_wrapper() {
  build_app net8.0
  runs_from_the_bundles dotnet app/App.Standard.dll
  [[ ! -e app/NativeBundle.Cores.dll ]] || die "it carries the cores twice"
}

test_dotnet_on_32_bit_arm_gets_its_core_from_the_package_of_cores() {
  needs_core linux-arm
  pack chain.nbundle "$fixtures/linux-arm/libtop.so"
  build_with_package dotnet/ChainApp.csproj --output app --runtime linux-arm -p:WithCores=true
  DOTNET_EnableDiagnostics=0 DOTNET_EnableWriteXorExecute=0 DOTNET_GCHeapHardLimit=10000000 \
    succeeds qemu-arm -L "$tools/roots/linux-arm" app/ChainApp chain.nbundle
  says "platform linux-arm" "value 123"
}
