# shellcheck shell=bash
# shellcheck disable=SC2154 # run.sh sets these
# The self-test kit, as someone would run it after a download.

download_kit() { cp -r --no-preserve=mode "$build/dist/share/nativebundle/self-test" "my kit"; }

test_the_self_test_kit_passes_here_and_reports_a_wrong_answer() {
  download_kit
  succeeds sh "my kit/run.sh"
  says "ok       Java, warm cache" "ok       .NET, warm cache" "0 failed"
  lacks skipped
  change_base "my kit/libraries/linux-x64"
  fails sh "my kit/run.sh"
  says "FAILED   C, private directory" "value 923" "9 failed"
}

test_the_self_test_kit_passes_under_wine_and_reports_a_wrong_answer() {
  download_kit
  WINEPATH="$(windows_path "$tools/windows/Library/lib/jvm/bin");$(windows_path "$tools/windows/dotnet")" \
    succeeds "$wine" cmd /c 'my kit\run.cmd'
  says "ok       Java, warm cache" "ok       .NET, warm cache" "0 failed"
  lacks skipped
  cp "$fixtures/rival/win-x64/base.dll" "my kit/libraries/win-x64/"
  fails "$wine" cmd /c 'my kit\run.cmd'
  says "FAILED   C, private directory" "skipped  Java" "3 failed"
}
