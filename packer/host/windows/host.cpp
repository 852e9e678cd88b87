// nbpack.manifest makes UTF-8 the process's code page, so arguments and narrow paths are UTF-8.
#include "host/host.hpp"

#include <fcntl.h>
#include <io.h>

#include <atomic>
#include <cstdio>
#include <iostream>
#include <sstream>
#include <vector>

#include "os/windows/win32.hpp"

#include <aclapi.h>  // needs windows.h first

// The C runtime would expand `--system *.dll` too. nbpack expands only the globs among its inputs.
extern "C" {
int _dowildcard = 0;
}

namespace nb::pack::host {
namespace {

namespace fs = std::filesystem;
namespace win32 = os::win32;

bool is_console(HANDLE stream) {
  DWORD mode = 0;
  return GetConsoleMode(stream, &mode);
}

/// A console reads bytes in a code page that it shares with the shell, but takes UTF-16 as it is.
class ConsoleBuffer : public std::stringbuf {
 public:
  explicit ConsoleBuffer(HANDLE console) : console_(console) {}

 private:
  int sync() override {
    const std::wstring text = win32::wide(str());
    str({});
    DWORD written = 0;
    return WriteConsoleW(console_, text.data(), static_cast<DWORD>(text.size()), &written, nullptr)
               ? 0
               : -1;
  }

  HANDLE console_;
};

void prepare_stream(std::ostream& stream, std::FILE* file, DWORD standard_handle) {
  _setmode(_fileno(file), _O_BINARY);
  if (HANDLE handle = GetStdHandle(standard_handle); is_console(handle)) {
    stream.rdbuf(new ConsoleBuffer(handle));  // the stream is flushed at exit, so never destroyed
    stream << std::unitbuf;
  }
}

/// A move keeps the access list, and each staged file has a protected one of its own.
void inherit_access(const fs::path& path) {
  std::wstring native = win32::native_path(path.string());
  ACL no_entries{};
  InitializeAcl(&no_entries, sizeof no_entries, ACL_REVISION);
  const DWORD error =
      SetNamedSecurityInfoW(native.data(), SE_FILE_OBJECT,
                            DACL_SECURITY_INFORMATION | UNPROTECTED_DACL_SECURITY_INFORMATION,
                            nullptr, nullptr, &no_entries, nullptr);
  if (error != ERROR_SUCCESS) {
    win32::fail("set the access list of", path.string(), error);
  }
  if (os::status(path.string()).kind == os::Kind::directory) {
    os::Listing listing(path.string());
    while (const auto name = listing.next()) {
      inherit_access(path / *name);
    }
  }
}

enum class Ending { allowed, deferred, requested };
std::atomic<Ending> ending{Ending::allowed};

/// It has a thread of its own. When a console closes, the process ends as soon as this returns.
BOOL WINAPI note_request_to_end(DWORD /*event*/) {
  Ending before = Ending::deferred;
  ending.compare_exchange_strong(before, Ending::requested);
  if (before != Ending::allowed) {
    Sleep(INFINITE);
  }
  return FALSE;
}

}  // namespace

void prepare_streams() {
  prepare_stream(std::cout, stdout, STD_OUTPUT_HANDLE);
  prepare_stream(std::cerr, stderr, STD_ERROR_HANDLE);
}

bool stderr_is_terminal() { return is_console(GetStdHandle(STD_ERROR_HANDLE)); }

fs::path program_path() {
  return os::real_path(win32::plain_path(win32::text_from([](wchar_t* buffer, DWORD capacity) {
    return GetModuleFileNameW(nullptr, buffer, capacity);
  })));
}

std::string output_of(const std::vector<std::string>& /*command*/) { return ""; }

void move_in_as_new(const fs::path& staged, const fs::path& to) {
  os::replace_file(staged.string(), to.string());
  inherit_access(to);
}

void move_in_as_update(const fs::path& staged, const fs::path& to) {
  const std::wstring old = win32::native_path(to.string());
  DWORD size = 0;
  GetFileSecurityW(old.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<std::byte> access(size);
  // Unlike SetNamedSecurityInfo, this does not inherit anew from the staging folder.
  if (!GetFileSecurityW(old.c_str(), DACL_SECURITY_INFORMATION, access.data(), size, &size) ||
      !SetFileSecurityW(win32::native_path(staged.string()).c_str(), DACL_SECURITY_INFORMATION,
                        access.data())) {
    const DWORD error = GetLastError();
    win32::fail("copy the access list of", to.string(), error);
  }
  os::replace_file(staged.string(), to.string());
}

DeferredInterruption::DeferredInterruption() {
  // It is never removed: that would wait for a handler that runs.
  [[maybe_unused]] static const BOOL added = SetConsoleCtrlHandler(note_request_to_end, TRUE);
  ending = Ending::deferred;
}

DeferredInterruption::~DeferredInterruption() {
  if (ending.exchange(Ending::allowed) == Ending::requested) {
    ExitProcess(STATUS_CONTROL_C_EXIT);
  }
}

bool is_interrupted() { return ending == Ending::requested; }

}  // namespace nb::pack::host
