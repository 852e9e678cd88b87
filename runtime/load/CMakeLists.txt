target_sources(nativebundle_objects PRIVATE
  clash.cpp decide.cpp diagnosis.cpp environment.cpp jvm.cpp linker.cpp loader.cpp lookup.cpp rivals.cpp weigh.cpp
  global.cpp site.cpp)
if(WIN32 OR APPLE)
  target_sources(nativebundle_objects PRIVATE no_groups.cpp)
else()
  target_sources(nativebundle_objects PRIVATE
    elf/bare_names.cpp elf/beside.cpp elf/global_scope.cpp elf/groups.cpp elf/listing.cpp
    elf/sharing.cpp elf/stub_file.cpp elf/survey.cpp)
endif()
