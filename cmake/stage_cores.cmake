# Lays out the cores as both shims carry them. Run with cmake -P, given:
#   CORES  a list of <platform>=<file>
#   OUT    a folder, which is replaced
# It writes OUT/core-<platform>-<crc32>/<file>, and OUT/index.txt with a line for each core:
#   <platform> <crc32> <size> <file> <from> <to> <crc32 of those bytes>
# The CRC-32 in the name keeps releases apart, in a fat JAR and in a cache. The last three are for
# checking a core that an app's packager may have signed again.

function(crc32_of file result)
  # CMake has no CRC-32 of its own, but a gzip stream ends with one, followed by the size.
  set(gzip "${OUT}/crc.gz")
  file(ARCHIVE_CREATE OUTPUT "${gzip}" PATHS "${file}" FORMAT raw COMPRESSION GZip)
  file(SIZE "${gzip}" size)
  math(EXPR offset "${size} - 8")
  file(READ "${gzip}" little_endian OFFSET ${offset} LIMIT 4 HEX)
  file(REMOVE "${gzip}")
  string(REGEX REPLACE "(..)(..)(..)(..)" "\\4\\3\\2\\1" crc "${little_endian}")
  set(${result} "${crc}" PARENT_SCOPE)
endfunction()

# Signing edits a DLL's or a dylib's headers, and adds to the end. A dylib has a signature there
# already, with 32 bytes for each page of 4 kB.
function(part_that_signing_keeps platform file size result)
  set(from 0)
  set(to ${size})
  if(platform MATCHES "^win-")
    set(from 1024)
  elseif(platform MATCHES "^osx-")
    set(from 4096)
    math(EXPR to "${size} - ${size} / 64 - 1024")
  endif()
  math(EXPR first "${from} + 1")
  execute_process(COMMAND head -c ${to} "${file}" COMMAND tail -c +${first}
    OUTPUT_FILE "${OUT}/part" COMMAND_ERROR_IS_FATAL ANY)
  crc32_of("${OUT}/part" crc)
  file(REMOVE "${OUT}/part")
  set(${result} "${from} ${to} ${crc}" PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE "${OUT}")
file(MAKE_DIRECTORY "${OUT}")
set(index "")
foreach(core IN LISTS CORES)
  string(REGEX MATCH "^([^=]+)=(.+)$" matched "${core}")
  set(platform "${CMAKE_MATCH_1}")
  set(file "${CMAKE_MATCH_2}")
  crc32_of("${file}" crc)
  file(SIZE "${file}" size)
  cmake_path(GET file FILENAME name)
  file(COPY "${file}" DESTINATION "${OUT}/core-${platform}-${crc}")
  part_that_signing_keeps(${platform} "${file}" ${size} part)
  string(APPEND index "${platform} ${crc} ${size} ${name} ${part}\n")
endforeach()
file(WRITE "${OUT}/index.txt" "${index}")
