# The runtime's dependencies, each as one target. A cross build defines the core's itself.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# All are static: a shared library of ours would come before a bundled one of that name.
set(private "${CMAKE_CURRENT_LIST_DIR}/private")
if(NOT TARGET nativebundle_zstd)
  include("${private}/library.cmake")
  find_package(zstd CONFIG REQUIRED)
  nativebundle_private_library(nativebundle_zstd
    FUNCTIONS ZSTD_createDCtx ZSTD_decompressDCtx ZSTD_freeDCtx ZSTD_isError
    ARCHIVES $<TARGET_FILE:zstd::libzstd_static>
    SOURCES "${private}/no_tracing.c"
    HEADERS $<TARGET_PROPERTY:zstd::libzstd_static,INTERFACE_INCLUDE_DIRECTORIES>)

  find_path(NATIVEBUNDLE_LZ4_HEADERS lz4.h REQUIRED)
  find_library(NATIVEBUNDLE_STATIC_LZ4 liblz4.a REQUIRED)
  nativebundle_private_library(nativebundle_lz4
    FUNCTIONS LZ4_decompress_safe
    ARCHIVES "${NATIVEBUNDLE_STATIC_LZ4}"
    HEADERS "${NATIVEBUNDLE_LZ4_HEADERS}")

  find_package(OpenSSL 3.0 REQUIRED COMPONENTS Crypto)
  find_library(NATIVEBUNDLE_STATIC_CRYPTO libcrypto.a REQUIRED)
  nativebundle_private_library(nativebundle_sha256
    FUNCTIONS SHA256_Final SHA256_Init SHA256_Update
    ARCHIVES "${NATIVEBUNDLE_STATIC_CRYPTO}"
    HEADERS "${OPENSSL_INCLUDE_DIR}")
  nativebundle_private_library(nativebundle_ed25519
    FUNCTIONS ed25519_verify
    ARCHIVES "${NATIVEBUNDLE_STATIC_CRYPTO}"
    SOURCES "${private}/ed25519.c"
    HEADERS "${OPENSSL_INCLUDE_DIR}")
endif()

if(NOT TARGET nativebundle_json)
  find_package(nlohmann_json 3.11 CONFIG REQUIRED)
  add_library(nativebundle_json INTERFACE)
  target_link_libraries(nativebundle_json INTERFACE nlohmann_json::nlohmann_json)
endif()

if(NOT NATIVEBUNDLE_CORE_ONLY)
  find_package(LibArchive REQUIRED)
  find_library(NATIVEBUNDLE_STATIC_ARCHIVE libarchive.a REQUIRED)
  find_library(NATIVEBUNDLE_STATIC_ZLIB libz.a REQUIRED)
  nativebundle_private_library(nativebundle_unzip
    FUNCTIONS archive_error_string archive_format_name archive_read_data archive_read_free
              archive_read_new archive_read_next_header archive_read_open
              archive_read_set_format_option archive_read_set_seek_callback
              archive_read_support_format_zip_seekable
    ARCHIVES "${NATIVEBUNDLE_STATIC_ARCHIVE}" "${NATIVEBUNDLE_STATIC_ZLIB}"
    SOURCES "${private}/no_decryption.c" "${private}/only_deflate.c"
    HEADERS ${LibArchive_INCLUDE_DIRS})
endif()
