# nativebundle_libarchive: nbpack's libarchive, linked statically. Unlike the runtime's, it decodes
# every method, since signing rewrites entries that are not a bundle's.
find_library(NATIVEBUNDLE_STATIC_BZIP2 libbz2.a REQUIRED)
find_library(NATIVEBUNDLE_STATIC_LZMA liblzma.a REQUIRED)

add_library(nativebundle_no_decryption OBJECT "${CMAKE_CURRENT_LIST_DIR}/private/no_decryption.c")

add_library(nativebundle_libarchive STATIC IMPORTED GLOBAL)
set_target_properties(nativebundle_libarchive PROPERTIES
  IMPORTED_LOCATION "${NATIVEBUNDLE_STATIC_ARCHIVE}")
target_include_directories(nativebundle_libarchive INTERFACE ${LibArchive_INCLUDE_DIRS})
target_link_libraries(nativebundle_libarchive INTERFACE
  $<TARGET_OBJECTS:nativebundle_no_decryption> nativebundle_no_decryption
  "${NATIVEBUNDLE_STATIC_BZIP2}" "${NATIVEBUNDLE_STATIC_LZMA}" "${NATIVEBUNDLE_STATIC_ZLIB}"
  zstd::libzstd_static)
