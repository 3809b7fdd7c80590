#include "context.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "support/files.h"
#include "terminal.h"

namespace kata::cli {
namespace {

std::string FromScript(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr)
    throw Refusal(std::string(name) + " is not set; run this through scripts/kata");
  return value;
}

// $'...', which is plain text on a terminal and the very same bytes to bash and zsh.
std::string QuotedWithEscapes(const std::string& text) {
  std::string quoted = "$'";
  for (const unsigned char byte : text) {
    char escape[5];
    std::snprintf(escape, sizeof(escape), "\\%03o", byte);
    const bool plain = byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\';
    quoted += plain ? std::string(1, static_cast<char>(byte)) : escape;
  }
  return quoted + "'";
}

}  // namespace

std::string RootFolder() { return FromScript("KATA_ROOT"); }
std::string BuildFolder() { return std::filesystem::absolute(FromScript("KATA_BUILD")); }
std::string WorkFolder() { return std::filesystem::absolute(FromScript("KATA_WORK")); }

std::string Typed(const std::string& rest) {
  return Quoted(FromScript("KATA_NAME")) + (rest.empty() ? "" : " " + rest);
}

std::string Quoted(const std::string& text) {
  if (Harmless(text) != text || Contains(text, "\n")) return QuotedWithEscapes(text);
  bool plain = !text.empty();
  std::string quoted = "'";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    plain = plain && (byte > 127 || std::isalnum(byte) != 0 ||
                      std::string("_-+./:@").find(c) != std::string::npos);
    quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return plain ? text : quoted + "'";
}

std::string Shown(const std::string& path) {
  std::error_code no_folder;
  const std::string here = std::filesystem::current_path(no_folder).string() + "/";
  if (here.size() <= 2 || !path.starts_with(here)) return path;
  return (path[here.size()] == '-' ? "./" : "") + path.substr(here.size());
}

std::string Digest(const std::string& text) {
  unsigned long long hash = 0xcbf29ce484222325;  // FNV-1a.
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  char digest[17];
  std::snprintf(digest, sizeof(digest), "%016llx", hash);
  return digest;
}

}  // namespace kata::cli
