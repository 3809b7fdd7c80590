// Compiled once for each grader, which tells main.cc where its kata's files are.

namespace kata::grader {

extern const char* const kStatementPath = KATA_STATEMENT;
extern const char* const kModulePath = KATA_MODULE;

}  // namespace kata::grader
