#include "terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <sstream>
#include <string_view>

#include "support/files.h"

namespace kata::cli {
namespace {

bool IsSet(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0';
}

bool BeginsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

// Stands for the start of a colour's escape sequence until the text is printed. It is random, so
// that no text from outside this process can hold it.
const std::string& InkMark() {
  static const std::string kMark = [] {
    std::random_device random;
    return "<ink" + std::to_string(random()) + std::to_string(random()) + ">";
  }();
  return kMark;
}

// The length of the UTF-8 character that begins at `at`, or zero if the bytes there are not one.
std::size_t CharacterLength(const std::string& text, std::size_t at) {
  const auto first = static_cast<unsigned char>(text[at]);
  if (first < 0x80) return 1;
  if (first < 0xc2 || first > 0xf4) return 0;
  const std::size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  for (std::size_t i = 1; i < length; ++i) {
    if (BeginsCharacter(text[at + i])) return 0;
  }
  // Not an overlong form, a surrogate, or beyond U+10FFFF.
  const auto second = static_cast<unsigned char>(text[at + 1]);
  const int lowest = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  const int highest = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
  return second >= lowest && second <= highest ? length : 0;
}

// C0, DEL or C1.
bool IsControl(std::string_view character) {
  return character < " " || (character >= "\x7f" && character < "\u00a0");
}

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
  return UsesColour()
             ? InkMark() + std::to_string(static_cast<int>(ink)) + "m" + text + InkMark() + "0m"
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

std::string Harmless(const std::string& text) {
  std::string harmless;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view character(&text[at], CharacterLength(text, at));
    if (character == "\t") {
      harmless += ' ';
    } else if (character != "\r") {
      harmless +=
          character == "\n" || !(character.empty() || IsControl(character)) ? character : "?";
    }
    at += std::max<std::size_t>(character.size(), 1);
  }
  return harmless;
}

std::string Grouped(std::int64_t number) {
  std::string text = std::to_string(number);
  for (int at = static_cast<int>(text.size()) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

std::string Counted(std::int64_t number, const std::string& noun) {
  return Grouped(number) + " " + noun + (number == 1 ? "" : "s");
}

std::string Rendered(const std::string& text) {
  std::string rendered = Harmless(text);
  if (UsesColour()) ReplaceAll(rendered, InkMark(), "\033[");
  return rendered;
}

void Print(const std::string& text) { PrintRendered(Rendered(text)); }

void PrintRendered(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void PrintNext(const std::string& step) { Print(Paint(Ink::kBold, "Next: ") + step + "\n"); }

void MakeErrorsHarmless() {
  const auto write = [](void* original, const char* text, std::size_t size) -> ssize_t {
    std::fputs(Harmless({text, size}).c_str(), static_cast<std::FILE*>(original));
    return static_cast<ssize_t>(size);
  };
  stderr = fopencookie(stderr, "w", {.write = write});
  std::setbuf(stderr, nullptr);
}

void ShowProgress(int done, int total, const std::string& what) {
  if (!IsScreen(STDERR_FILENO)) return;
  constexpr int kBar = 30;
  const std::string bar = "[" + Pad(std::string(done * kBar / total, '#'), kBar) + "] " + what +
                          ", round " + std::to_string(done + 1) + " of " + std::to_string(total);
  dprintf(STDERR_FILENO, "\r\033[K%s", done < total ? bar.c_str() : "");
}

}  // namespace kata::cli
