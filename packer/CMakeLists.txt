if(NOT TARGET nativebundle_packer_dependencies)
  include("${PROJECT_SOURCE_DIR}/cmake/packer_dependencies.cmake")
endif()

# All of nbpack but its command line, so that tests can reach the passes.
add_library(nativebundle_packer STATIC
  commands/build.cpp commands/check.cpp commands/extract.cpp commands/inspect.cpp
  commands/merge.cpp commands/sign.cpp commands/verify.cpp
  edit/edit.cpp edit/elf.cpp edit/elf_layout.cpp edit/flips.cpp edit/macho.cpp edit/macho_signature.cpp
  edit/pe.cpp
  plan/check_hazards.cpp plan/check_loadable.cpp plan/extras.cpp plan/fallbacks.cpp plan/groups.cpp plan/inputs.cpp
  plan/library_set.cpp plan/lookups.cpp plan/order.cpp plan/policy.cpp plan/resolve.cpp
  plan/scopes.cpp plan/search.cpp plan/search_order.cpp plan/system_symbols.cpp
  plan/windows_dlls.cpp
  plan/check_build_prefix.cpp plan/check_flattening.cpp
  plan/check_layout.cpp plan/data_files.cpp plan/globals.cpp plan/install.cpp plan/links.cpp
  plan/programs.cpp read/path_strings.cpp read/program.cpp repair/run_paths.cpp
  plan/alternatives.cpp plan/archives.cpp plan/cpu_levels.cpp plan/exclude.cpp plan/provenance.cpp
  read/elf_arm.cpp read/member.cpp read/member_names.cpp read/stand_ins.cpp
  read/tar_members.cpp read/unpack_input.cpp
  read/archive.cpp read/binary.cpp read/elf.cpp read/elf_file.cpp read/elf_symbols.cpp
  read/files.cpp read/glob.cpp read/image.cpp read/macho.cpp read/macho_file.cpp read/paths.cpp
  read/pe.cpp read/pe_file.cpp read/unicode.cpp read/whole_file.cpp read/zip_entries.cpp
  recipe/config.cpp recipe/package.cpp recipe/recipe.cpp
  repair/apply.cpp repair/check_isolation.cpp repair/imports.cpp repair/install_names.cpp
  repair/isolate_names.cpp repair/isolate_statics.cpp repair/private_runtimes.cpp repair/repair.cpp repair/signatures.cpp
  repair/symbols.cpp
  report/diagnostics.cpp report/progress.cpp
  write/cached_cores.cpp write/compress.cpp write/depfile.cpp write/describe.cpp
  write/manifest_json.cpp write/nupkg.cpp write/output.cpp write/staging.cpp write/zip.cpp)
nativebundle_warnings(nativebundle_packer)
target_compile_definitions(nativebundle_packer PUBLIC "NATIVEBUNDLE_VERSION=\"${PROJECT_VERSION}\"")
target_include_directories(nativebundle_packer PUBLIC .)
target_link_libraries(nativebundle_packer
  PUBLIC NativeBundle::runtime nativebundle_internals
  PRIVATE nativebundle_json nativebundle_packer_dependencies)

add_executable(nbpack main.cpp)
add_executable(NativeBundle::nbpack ALIAS nbpack)
nativebundle_warnings(nbpack)
target_link_libraries(nbpack PRIVATE nativebundle_packer CLI11::CLI11)
if(NOT APPLE)
  target_link_options(nbpack PRIVATE LINKER:--gc-sections LINKER:--as-needed)
endif()
set_target_properties(nbpack PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_subdirectory(host)
