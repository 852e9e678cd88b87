if(WIN32)
  target_sources(nativebundle_packer PRIVATE windows/host.cpp)
  # The macros of windows.h must not reach the rest of the packer.
  set_source_files_properties(windows/host.cpp TARGET_DIRECTORY nativebundle_packer
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # zig embeds a manifest that is among the files to link.
  set(manifest "${CMAKE_CURRENT_SOURCE_DIR}/windows/nbpack.manifest")
  target_link_options(nbpack PRIVATE "${manifest}")
  set_target_properties(nbpack PROPERTIES LINK_DEPENDS "${manifest}")
elseif(APPLE)
  target_sources(nativebundle_packer PRIVATE macos.cpp posix.cpp)
else()
  target_sources(nativebundle_packer PRIVATE linux.cpp posix.cpp)
endif()
