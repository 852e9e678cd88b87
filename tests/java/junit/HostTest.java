package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostTest {
  @ParameterizedTest(name = "{0} {1} {2}")
  @CsvSource({
      "Linux, amd64, /usr/lib/x86_64-linux-gnu/libc.so.6, linux-x64",
      "Linux, amd64, /usr/lib64/libc-2.17.so, linux-x64",
      "Linux, aarch64, /usr/lib/aarch64-linux-gnu/libc.so.6, linux-arm64",
      "Linux, i386, /usr/lib/i386-linux-gnu/libc.so.6, linux-x86",
      "Linux, amd64, /lib/ld-musl-x86_64.so.1 /lib/libgcompat.so.0, linux-musl-x64",
      "Linux, amd64, /usr/lib/x86_64-linux-musl/libc.so, linux-musl-x64",
      "Linux, amd64, /opt/ld-musl-x86_64.so.1 /lib64/libc.so.6, linux-x64",
      "Linux, amd64, '', linux-x64",
      "Windows Server 2022, amd64, '', win-x64",
      "Windows 11, aarch64, '', win-arm64",
      "Mac OS X, x86_64, '', osx-x64",
      "Mac OS X, aarch64, '', osx-arm64",
      "FreeBSD, amd64, '', freebsd-x64"
  })
  void thePlatformIsThatOfTheRunningProcess(String os, String arch, String maps, String expected) {
    assertEquals(expected, Host.platform(Host.osName(os), arch, maps));
  }
}
