# A program that holds the file BUNDLE. scripts/bench times its build.
cmake_minimum_required(VERSION 3.25)
project(Embed C CXX)
find_package(NativeBundle REQUIRED)

add_executable(embed main.c)
nativebundle_embed(embed BUNDLE "${BUNDLE}" SYMBOL large)
