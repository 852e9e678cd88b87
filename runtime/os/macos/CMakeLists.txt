target_sources(nativebundle_objects PRIVATE host.cpp library.cpp)
