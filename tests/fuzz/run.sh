#!/bin/bash
# run.sh NBPACK FUZZER FOLDER [LIBFUZZER FLAG...]: packs seeds into FOLDER, and fuzzes from there.
set -euo pipefail
# Clang 14's sanitizers cannot cope with the wider address randomisation of newer kernels.
nbpack=(setarch --addr-no-randomize "$1")
fuzzer=(setarch --addr-no-randomize "$2")
mkdir -p "$3/corpus"
cd "$3"
shift 3
rm -rf root tree

# Every file has the same bytes, so that one object serves a whole seed.
echo 'int f(void) { return 1; }' | gcc -shared -s -nostdlib -Wl,-n -x c - -o libf.so
mkdir -p data/deep
cp libf.so data/deep/copy
cat >nbpack.toml <<'TOML'
name = "seed"
version = "1.0"
inputs = ["libf.so"]
data = ["data"]
alias = { short = "libf.so" }
[[variant]]
name = "fast"
requires = { cpu = ["avx512bf16"], cuda = "99.0" }
system_search = ["${HOME}/lib"]
[[variant]]
name = "plain"
TOML
"${nbpack[@]}" build --quiet -o corpus/stored.nbundle
"${nbpack[@]}" build --quiet -o tree
(cd tree && zip -qr - .) >corpus/deflated.jar
links='"other_names":["libf.so.1"],"needs":[{"import":"libf.so.1","file":"libf.so"}],'
links+='"system":[{"name":"libm.so.6","versions":["GLIBC_2.2.5"],"search":["/x"],"optional":true}],'
sed "s#\"kind\":\"library\"#$links&#g; s#listing_sha256#unknown#g; s#,\"sealed.*#}#" \
  tree/*/*/*/*/manifest.json >corpus/manifest
{ cat corpus/manifest && printf '\0' && cat tree/*/*/*/*/*.zst; } >corpus/entries

"${fuzzer[@]}" corpus -max_len=16384 -timeout=20 -rss_limit_mb=1024 -print_final_stats=1 \
  -verbosity=0 -print_funcs=0 "$@"
