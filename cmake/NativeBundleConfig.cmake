# find_package(NativeBundle) gives NativeBundle::runtime, NativeBundle::nbpack, nativebundle_pack
# and nativebundle_embed.
include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/NativeBundleTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/NativeBundleFunctions.cmake")

# A project in plain C links with the C compiler, which does not add the C++ library by itself.
set_property(TARGET NativeBundle::runtime APPEND PROPERTY INTERFACE_LINK_LIBRARIES
  "$<$<LINK_LANGUAGE:C>:$<IF:$<PLATFORM_ID:Darwin>,c++,stdc++>>")
if(CMAKE_CXX_COMPILER_LOADED)
  set_property(TARGET NativeBundle::runtime APPEND PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_17)
endif()
