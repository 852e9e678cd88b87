# The core's four dependencies, each as one target. A cross build defines these itself.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

if(NOT TARGET nativebundle_zstd)
  find_package(zstd CONFIG REQUIRED)
  add_library(nativebundle_zstd INTERFACE)
  target_link_libraries(nativebundle_zstd INTERFACE zstd::libzstd_static)
endif()

if(NOT TARGET nativebundle_sha256)
  find_package(OpenSSL 1.1.1 REQUIRED COMPONENTS Crypto)
  find_library(NATIVEBUNDLE_STATIC_CRYPTO libcrypto.a REQUIRED)
  add_library(nativebundle_sha256 INTERFACE)
  target_include_directories(nativebundle_sha256 SYSTEM INTERFACE "${OPENSSL_INCLUDE_DIR}")
  target_link_libraries(nativebundle_sha256 INTERFACE "${NATIVEBUNDLE_STATIC_CRYPTO}")
endif()

if(NOT TARGET nativebundle_spdlog)
  find_package(spdlog CONFIG REQUIRED)
  add_library(nativebundle_spdlog INTERFACE)
  target_link_libraries(nativebundle_spdlog INTERFACE spdlog::spdlog_header_only)
  # Renamed, so that the static runtime never mixes with a program's own release of spdlog.
  target_compile_definitions(nativebundle_spdlog INTERFACE FMT_HEADER_ONLY spdlog=nb_spdlog)
endif()

if(NOT TARGET nativebundle_json)
  find_package(nlohmann_json 3.11 CONFIG REQUIRED)
  add_library(nativebundle_json INTERFACE)
  target_link_libraries(nativebundle_json INTERFACE nlohmann_json::nlohmann_json)
endif()

if(NOT NATIVEBUNDLE_CORE_ONLY)
  find_package(LibArchive REQUIRED)
endif()
