# The core's dependencies for a cross build, as scripts/lib/cross_dependencies.sh lays them out.
set(sources "${NATIVEBUNDLE_CROSS}/sources")

function(nativebundle_cross_dependency name headers)
  file(GLOB objects "${NATIVEBUNDLE_CROSS}/${NATIVEBUNDLE_PLATFORM}/lib/${name}/*.o")
  add_library(nativebundle_${name} INTERFACE)
  target_include_directories(nativebundle_${name} SYSTEM INTERFACE "${sources}/${headers}")
  target_link_libraries(nativebundle_${name} INTERFACE ${objects})
endfunction()

nativebundle_cross_dependency(zstd zstd/lib)
nativebundle_cross_dependency(sha256 openssl/include)
nativebundle_cross_dependency(spdlog include)
nativebundle_cross_dependency(json include)
target_compile_definitions(nativebundle_spdlog INTERFACE FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL
  # The log formats no numbers. Being able to would link 400 KB, most of it libc++'s locales.
  "FMT_STATIC_THOUSANDS_SEPARATOR=','"
  FMT_USE_DOUBLE=0 FMT_USE_FLOAT=0 FMT_USE_LONG_DOUBLE=0
  # spdlog names stat64, which musl declares only on request.
  $<$<PLATFORM_ID:Linux>:_LARGEFILE64_SOURCE>)

# Linux's JNI headers give the right types on all our platforms. Only exporting differs.
set(JNI_INCLUDE_DIRS "${NATIVEBUNDLE_JDK}/include" "${NATIVEBUNDLE_JDK}/include/linux")
if(WIN32)
  add_compile_definitions("JNIEXPORT=__declspec(dllexport)")
endif()
