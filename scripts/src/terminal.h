// Text for a person to read. Print makes all of it harmless, so callers need not.

#ifndef SCRIPTS_SRC_TERMINAL_H_
#define SCRIPTS_SRC_TERMINAL_H_

#include <cstddef>
#include <cstdint>
#include <string>

namespace kata::cli {

enum class Ink { kBold = 1, kDim = 2, kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36 };

// Whether it is a terminal that understands escape sequences.
bool IsScreen(int descriptor);

// On a terminal, or with CLICOLOR_FORCE; never with NO_COLOR.
bool UsesColour();
// The colour shows once the text goes through Print. Cut, pad and wrap before painting.
std::string Paint(Ink ink, const std::string& text);

// Of the terminal, or else COLUMNS, or else 100.
std::size_t Columns();

// Widths count UTF-8 characters.
std::size_t Width(const std::string& text);
std::string Cut(const std::string& text, std::size_t width);
std::string Pad(const std::string& text, std::size_t width);
std::string Wrap(const std::string& text, const std::string& indent);
std::string Indent(const std::string& text, const std::string& indent);

// Valid UTF-8, with no control character left but the line feed. Others become `?`.
std::string Harmless(const std::string& text);

std::string Grouped(std::int64_t number);                           // "1,200"
std::string Counted(std::int64_t number, const std::string& noun);  // "2 rules"

// As Print writes it: harmless, and with Paint's colours as escape sequences.
std::string Rendered(const std::string& text);

void Print(const std::string& text);
void PrintNext(const std::string& step);

// Writes the bytes as they are. Only for what this command, or a copy of it, has rendered.
void PrintRendered(const std::string& text);

// From now on, all that is written to `stderr` is made harmless, the C library's messages too.
void MakeErrorsHarmless();

// A bar on standard error, if that is a terminal. It goes away when `done` reaches `total`.
void ShowProgress(int done, int total, const std::string& what);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_TERMINAL_H_
