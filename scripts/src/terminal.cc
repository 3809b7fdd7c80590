#include "terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "support/files.h"

namespace kata::cli {
namespace {

bool IsSet(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0';
}

bool BeginsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

}  // namespace

bool IsScreen(int descriptor) {
  return isatty(descriptor) != 0 && !(IsSet("TERM") && std::getenv("TERM") == std::string("dumb"));
}

bool UsesColour() {
  static const bool kColour =
      !IsSet("NO_COLOR") && (IsSet("CLICOLOR_FORCE") || IsScreen(STDOUT_FILENO));
  return kColour;
}

std::string Paint(Ink ink, const std::string& text) {
  return UsesColour() ? "\033[" + std::to_string(static_cast<int>(ink)) + "m" + text + "\033[0m"
                      : text;
}

std::size_t Columns() {
  winsize size = {};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  const int columns = size.ws_col > 0    ? size.ws_col
                      : IsSet("COLUMNS") ? std::atoi(std::getenv("COLUMNS"))
                                         : 100;
  return std::max(columns, 60);
}

std::size_t Width(const std::string& text) {
  return std::count_if(text.begin(), text.end(), BeginsCharacter);
}

std::string Cut(const std::string& text, std::size_t width) {
  if (Width(text) <= width) return text;
  std::size_t end = 0;
  for (std::size_t kept = 0; !BeginsCharacter(text[end]) || ++kept < width;) ++end;
  return text.substr(0, end) + "…";
}

std::string Pad(const std::string& text, std::size_t width) {
  return text + std::string(width - std::min(width, Width(text)), ' ');
}

std::string Wrap(const std::string& text, const std::string& indent) {
  const std::size_t width = std::min<std::size_t>(Columns(), 100);
  std::istringstream words(text);
  std::string wrapped;
  std::string line;
  for (std::string word; words >> word; line += (line.empty() ? "" : " ") + word) {
    if (line.empty() || Width(indent + line + word) < width) continue;
    wrapped += indent + line + "\n";
    line.clear();
  }
  return wrapped + indent + line + "\n";
}

std::string Indent(const std::string& text, const std::string& indent) {
  std::string indented;
  for (const std::string& line : Lines(text))
    indented += (line.empty() ? "" : indent + line) + "\n";
  return indented;
}

std::string Harmless(std::string text) {
  std::erase(text, '\r');
  for (char& c : text) {
    if (c == '\t') c = ' ';
    if ((static_cast<unsigned char>(c) < ' ' && c != '\n') || c == '\x7f') c = '?';
  }
  return text;
}

std::string Grouped(std::int64_t number) {
  std::string text = std::to_string(number);
  for (int at = static_cast<int>(text.size()) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

std::string Counted(std::int64_t number, const std::string& noun) {
  return Grouped(number) + " " + noun + (number == 1 ? "" : "s");
}

void Print(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void PrintNext(const std::string& step) { Print(Paint(Ink::kBold, "Next: ") + step + "\n"); }

void ShowProgress(int done, int total, const std::string& what) {
  if (!IsScreen(STDERR_FILENO)) return;
  constexpr int kBar = 30;
  const std::string bar = "[" + Pad(std::string(done * kBar / total, '#'), kBar) + "] " + what +
                          ", round " + std::to_string(done + 1) + " of " + std::to_string(total);
  std::fprintf(stderr, "\r\033[K%s", done < total ? bar.c_str() : "");
}

}  // namespace kata::cli
