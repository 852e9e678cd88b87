// host.hpp for Windows. nbpack.manifest makes UTF-8 the process's code page, so arguments and
// narrow paths are UTF-8.
#include "host/host.hpp"

#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <iostream>
#include <sstream>
#include <vector>

#include "base/text.hpp"
#include "os/windows/win32.hpp"

#include <aclapi.h>  // needs windows.h first

// Turns off the C runtime's wildcard expansion, which would also expand `--system *.dll`. nbpack
// expands the globs among its inputs itself.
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

/// Writes to a console in UTF-16. The console would decode plain bytes in its own code page, which
/// we share with the shell and must not change.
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
    stream.rdbuf(new ConsoleBuffer(handle));  // Never freed, because the stream is flushed at exit.
    stream << std::unitbuf;
  }
}

/// Recognises errors from a drive that cannot set an access list. FAT has none, and a network share
/// may not let this user change one. The file then keeps the access that the drive gives it.
bool is_unsupported_by_drive(DWORD error) {
  return error == ERROR_NOT_SUPPORTED || error == ERROR_INVALID_FUNCTION ||
         error == ERROR_ACCESS_DENIED;
}

/// Returns a file's owner or its access list. The result is empty on a drive that has none.
std::vector<std::byte> security_of(const fs::path& path, SECURITY_INFORMATION part) {
  const std::wstring native = win32::native_path(path.string());
  DWORD size = 0;
  GetFileSecurityW(native.c_str(), part, nullptr, 0, &size);
  std::vector<std::byte> security(size);
  if (!GetFileSecurityW(native.c_str(), part, security.data(), size, &size)) {
    security.clear();
  }
  return security;
}

/// Makes a file or tree inherit its folder's access list. This is needed because a move keeps the
/// old list, and each staged file has its own list that blocks inheritance.
void inherit_access(const fs::path& path) {
  std::wstring native = win32::native_path(path.string());
  ACL no_entries{};
  InitializeAcl(&no_entries, sizeof no_entries, ACL_REVISION);
  const DWORD error =
      SetNamedSecurityInfoW(native.data(), SE_FILE_OBJECT,
                            DACL_SECURITY_INFORMATION | UNPROTECTED_DACL_SECURITY_INFORMATION,
                            nullptr, nullptr, &no_entries, nullptr);
  if (error != ERROR_SUCCESS && !is_unsupported_by_drive(error)) {
    win32::fail("set the access list of", path.string(), error);
  }
  if (os::status(path.string()).kind == os::Kind::directory) {
    os::Listing listing(path.string());
    while (const auto name = listing.next()) {
      inherit_access(path / *name);
    }
  }
}

void require_ascii_without_utf8(std::wstring_view text, const std::string& subject) {
  for (const wchar_t& c : text) {
    if (c > 0x7f && GetACP() != CP_UTF8) {
      throw Error(NB_IO, "cannot use the character " + win32::narrow({&c, 1}) + " in " + subject);
    }
  }
}

/// Quotes an argument so that the C runtime of the child parses it back unchanged. Backslashes are
/// special only before a quote.
std::string quoted_argument(const std::string& word) {
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char c : word) {
    text.append(c == '"' ? backslashes + 1 : 0, '\\').push_back(c);
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return text.append(backslashes, '\\') + '"';
}

/// Joins a command into one line. Windows runs a batch file through cmd.exe, for which no quoting
/// is safe, so this throws if such a command has a character that cmd.exe would interpret.
std::wstring command_line(const std::vector<std::string>& command) {
  const std::string program = lower_case(fs::path(command.front()).filename().string());
  const bool uses_cmd = contains(program, ".bat") || contains(program, ".cmd") ||
                        program == "cmd" || program == "cmd.exe";
  std::vector<std::string> words;
  for (const std::string& word : command) {
    if (uses_cmd && word.find_first_of("\"%!^&|<>\r\n") != std::string::npos) {
      throw Error(NB_IO, printable(program) + " runs in cmd.exe, which would take one of " +
                             "\"%!^&|<> in its arguments for code" +
                             detail("fix", "name the signing tool itself, or rename the file"));
    }
    const bool is_plain = !word.empty() && word.find_first_of(" \t\"(),;=") == std::string::npos;
    words.push_back(is_plain ? word : quoted_argument(word));
  }
  return win32::wide(joined(words, " "));
}

enum class ExitState { allowed, deferred, requested };
std::atomic<ExitState> exit_state{ExitState::allowed};

/// Windows calls this on a new thread. When a console closes, the process ends as soon as this
/// returns, so it waits for ~DeferredInterruption to end the process.
BOOL WINAPI note_request_to_end(DWORD /*event*/) {
  ExitState before = ExitState::deferred;
  exit_state.compare_exchange_strong(before, ExitState::requested);
  if (before != ExitState::allowed) {
    Sleep(INFINITE);
  }
  return FALSE;
}

}  // namespace

void prepare_streams() {
  prepare_stream(std::cout, stdout, STD_OUTPUT_HANDLE);
  prepare_stream(std::cerr, stderr, STD_ERROR_HANDLE);
}

void require_supported_arguments() {
  // Skip the program's own path, which may well be in a home folder whose name is not ASCII.
  const std::wstring_view line = GetCommandLineW();
  const std::size_t end_of_program = line.starts_with(L'"') ? line.find(L'"', 1) : line.find(L' ');
  require_ascii_without_utf8(line.substr(std::min(end_of_program, line.size())), "an argument");
  require_supported_name(fs::current_path());
}

void require_supported_name(const fs::path& name) {
  require_ascii_without_utf8(name.native(), printable(win32::narrow(name.native())));
}

std::string code_page_advice(const std::string& message) {
  if (GetACP() == CP_UTF8 ||
      std::all_of(message.begin(), message.end(), [](unsigned char c) { return c < 0x80; })) {
    return "";
  }
  return detail("because", "this Windows has no UTF-8 code page, so names must be ASCII") +
         detail("fix", "run nbpack on Windows 10 version 1903 or later, or on another system");
}

bool stderr_is_terminal() { return is_console(GetStdHandle(STD_ERROR_HANDLE)); }

fs::path program_path() { return os::real_path(win32::module_path(nullptr)); }

ProcessResult run(const std::vector<std::string>& command, const fs::path& folder) {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  const os::Handle input = win32::own(
      CreateFileW(L"NUL", GENERIC_READ, win32::share_all, &inherited, OPEN_EXISTING, 0, nullptr));
  HANDLE read_end = nullptr;
  HANDLE write_end = nullptr;
  if (!CreatePipe(&read_end, &write_end, &inherited, 0)) {
    win32::fail("run", command.front(), GetLastError());
  }
  const os::Handle reader = win32::own(read_end);
  SetHandleInformation(read_end, HANDLE_FLAG_INHERIT, 0);
  PROCESS_INFORMATION child{};
  {  // Our copy of the pipe's writing end must close, or reading would never end.
    const os::Handle writer = win32::own(write_end);
    STARTUPINFOW startup{};
    startup.cb = sizeof startup;
    startup.dwFlags = STARTF_USESTDHANDLES;
    startup.hStdInput = win32::raw(input);
    startup.hStdOutput = startup.hStdError = write_end;
    std::wstring line = command_line(command);
    if (!CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, folder.c_str(),
                        &startup, &child)) {
      win32::fail("run", command.front(), GetLastError());
    }
  }
  const os::Handle process = win32::own(child.hProcess);
  CloseHandle(child.hThread);
  ProcessResult finished;
  std::array<char, 4096> chunk{};
  DWORD count = 0;
  while (ReadFile(read_end, chunk.data(), chunk.size(), &count, nullptr)) {
    finished.output.append(chunk.data(), count);
  }
  DWORD status = 1;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &status);
  finished.status = static_cast<int>(status);
  return finished;
}

std::string output_of(const std::vector<std::string>& /*command*/) { return ""; }

void move(const fs::path& from, const fs::path& to) {
  // os::replace_file retries for two seconds, so 15 attempts take half a minute.
  for (int attempt = 1;; ++attempt) {
    try {
      return os::replace_file(from.string(), to.string());
    } catch (const win32::BusyError&) {
      if (attempt == 15 || is_interrupted()) {
        throw;
      }
    }
  }
}

void install_as_new(const fs::path& staged, const fs::path& to) {
  move(staged, to);
  inherit_access(to);
}

void install_as_update(const fs::path& staged, const fs::path& to) {
  for (const SECURITY_INFORMATION part : {OWNER_SECURITY_INFORMATION, DACL_SECURITY_INFORMATION}) {
    std::vector<std::byte> old = security_of(to, part);
    // Unlike SetNamedSecurityInfo, SetFileSecurity does not add the staging folder's access rights.
    if (!old.empty() && old != security_of(staged, part) &&
        !SetFileSecurityW(win32::native_path(staged.string()).c_str(), part, old.data())) {
      const DWORD error = GetLastError();
      if (!is_unsupported_by_drive(error)) {
        win32::fail("keep the owner and the access list of", to.string(), error);
      }
    }
  }
  move(staged, to);
}

std::unique_ptr<LockFile> LockFile::try_acquire(const fs::path& path) {
  const std::wstring native = win32::native_path(path.string());
  os::Handle file;
  const DWORD error = win32::with_retries(
      [&] {
        file = win32::own(CreateFileW(native.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS,
                                      FILE_FLAG_DELETE_ON_CLOSE, nullptr));
        return win32::error_unless(file.valid());
      },
      // Windows also denies access while the last holder's file is being deleted.
      [](DWORD code) { return code == ERROR_ACCESS_DENIED; });
  if (error != ERROR_SUCCESS && !win32::is_sharing_error(error)) {
    win32::fail("create", path.string(), error);
  }
  return file.valid() ? std::make_unique<LockFile>(path, std::move(file)) : nullptr;
}

// Closing the handle deletes the file.
LockFile::~LockFile() = default;

DeferredInterruption::DeferredInterruption() {
  // The handler is never removed, because that call would wait for a running handler.
  [[maybe_unused]] static const BOOL added = SetConsoleCtrlHandler(note_request_to_end, TRUE);
  exit_state = ExitState::deferred;
}

DeferredInterruption::~DeferredInterruption() {
  if (exit_state.exchange(ExitState::allowed) == ExitState::requested) {
    ExitProcess(STATUS_CONTROL_C_EXIT);
  }
}

bool is_interrupted() { return exit_state == ExitState::requested; }

}  // namespace nb::pack::host
