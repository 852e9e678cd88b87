# An $ORIGIN run path lets nbpack find the dependency without naming this machine's folders.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_library(calc_base SHARED calc_base.c)
set_target_properties(calc_base PROPERTIES VERSION 1.2.0 SOVERSION 1)

add_library(calc SHARED calc.c)
target_include_directories(calc PUBLIC .)
target_link_libraries(calc PRIVATE calc_base)
