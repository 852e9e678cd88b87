# shellcheck shell=bash disable=SC2154 # root and build come from common.sh
# Building the benchmark's programs. It needs native.sh, java.sh and dotnet.sh.

bench_jars=$(printf '/usr/share/java/%s.jar:' com.microsoft.z3 jna netty-common opencv sqlite-jdbc)

setup_bench_programs() {
  setup_java
  setup_dotnet
  need_packages libjna-java libnetty-java libopencv-java libxerial-sqlite-jdbc-java libz3-java
}

# compile_java_start SHIM_JAR OUTPUT_FOLDER: makes start.jar there.
compile_java_start() {
  mkdir -p "$2/classes"
  # OpenCV's JAR also has its sources, which javac would compile without a source path.
  javac -Xlint:all,-path,-options -Werror --release 8 -sourcepath "$2/classes" -cp "$bench_jars$1" \
    -d "$2/classes" "$root"/bench/java/*.java
  jar --create --file "$2/start.jar" -C "$2/classes" .
}

# dotnet_start BUILD_FOLDER VERB ARGUMENT...: runs dotnet on the .NET program, with the NativeBundle
# package of that build.
dotnet_start() {
  local folder=$1 verb=$2
  shift 2
  DirectoryBuildPropsPath="$folder/dotnet/Build.props" MSBUILDDISABLENODEREUSE=1 \
    dotnet "$verb" "$root/bench/dotnet/Start.csproj" --verbosity quiet "$@" >&2
}

# Compiles each program, so that none rots between runs of the benchmark. The other linters cover
# the C++, the C# and the scripts.
lint_bench() {
  say "The benchmark's programs"
  setup_bench_programs
  need_packages checkstyle
  compile "$build" --target bench_programs nativebundle_jar
  compile_java_start "$build/share/java/nativebundle.jar" "$build/bench/java"
  dotnet_start "$build" build
  checkstyle -c "$root/bindings/java/checkstyle.xml" "$root/bench/java"
}
