# nativebundle_packer_dependencies, nativebundle_spdlog and CLI11::CLI11. A cross build has its own.
#
# `nbpack check` loads bundles, where a shared library of nbpack's would beat a bundled one. So all
# are static, and toml++ is used as headers. An executable exports nothing of them.
find_package(CLI11 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_library(NATIVEBUNDLE_STATIC_BZIP2 libbz2.a REQUIRED)
find_library(NATIVEBUNDLE_STATIC_LZMA liblzma.a REQUIRED)
find_library(NATIVEBUNDLE_STATIC_UTF8PROC libutf8proc.a REQUIRED)

add_library(nativebundle_spdlog INTERFACE)
target_link_libraries(nativebundle_spdlog INTERFACE spdlog::spdlog_header_only)
target_compile_definitions(nativebundle_spdlog INTERFACE FMT_HEADER_ONLY)

add_library(nativebundle_no_decryption OBJECT "${CMAKE_CURRENT_LIST_DIR}/private/no_decryption.c")

add_library(nativebundle_packer_dependencies INTERFACE)
target_include_directories(nativebundle_packer_dependencies SYSTEM INTERFACE
  ${LibArchive_INCLUDE_DIRS} "${OPENSSL_INCLUDE_DIR}" ${ZLIB_INCLUDE_DIRS} "${NATIVEBUNDLE_LZ4_HEADERS}"
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(nativebundle_packer_dependencies INTERFACE
  nativebundle_libarchive "${NATIVEBUNDLE_STATIC_CRYPTO}" "${NATIVEBUNDLE_STATIC_UTF8PROC}"
  "${NATIVEBUNDLE_STATIC_LZ4}" "${NATIVEBUNDLE_STATIC_ZLIB}" zstd::libzstd_static)

# Unlike the runtime's, it decodes every method, since signing rewrites entries that are not a bundle's.
add_library(nativebundle_libarchive STATIC IMPORTED GLOBAL)
set_target_properties(nativebundle_libarchive PROPERTIES
  IMPORTED_LOCATION "${NATIVEBUNDLE_STATIC_ARCHIVE}")
target_link_libraries(nativebundle_libarchive INTERFACE
  $<TARGET_OBJECTS:nativebundle_no_decryption> nativebundle_no_decryption
  "${NATIVEBUNDLE_STATIC_BZIP2}" "${NATIVEBUNDLE_STATIC_LZMA}" "${NATIVEBUNDLE_STATIC_ZLIB}"
  zstd::libzstd_static)
