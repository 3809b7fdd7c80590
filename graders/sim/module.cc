// A process or a dlopen for each schedule would cost more than the schedule itself. So the module
// stays loaded, and this file does what the loader would: it runs the destructors, puts the data
// back as it was before the first initialiser, and runs the initialisers again.

#include "sim/module.h"

#include <cxxabi.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "sim/scheduler.h"
#include "sim/thread_locals.h"

// The linker's names for the ends of this program's code.
extern "C" const char __executable_start[];  // NOLINT(bugprone-reserved-identifier)
extern "C" const char etext[];

namespace kata::sim {

Module tested;

namespace {

// Linkers put all that stays writable at the end of the last segment: first what the file holds,
// then pages that begin as zeros.
char* data_begin;
char* zeros_begin;
char* zeros_end;
void* saved_data;
const ElfW(Dyn) * dynamic_section;

// What the destructors of the first thread's thread_local objects are registered under.
char first_thread_key;

char* AddressOf(std::uintptr_t offset) { return reinterpret_cast<char*>(tested.base + offset); }

std::uintptr_t PageEnd(std::uintptr_t offset) {
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  return (offset + page - 1) / page * page;
}

int Examine(dl_phdr_info* module, std::size_t /*size*/, void* address) {
  ElfW(Phdr) last = {};
  std::uintptr_t read_only_end = 0;
  std::uintptr_t dynamic = 0;
  for (int i = 0; i < module->dlpi_phnum; ++i) {
    const auto& segment = module->dlpi_phdr[i];
    if (segment.p_type == PT_LOAD) last = segment;
    if (segment.p_type == PT_GNU_RELRO) read_only_end = segment.p_vaddr + segment.p_memsz;
    if (segment.p_type == PT_DYNAMIC) dynamic = segment.p_vaddr;
  }
  const std::uintptr_t size = last.p_vaddr + last.p_memsz;
  if (reinterpret_cast<std::uintptr_t>(address) - module->dlpi_addr >= size) return 0;
  tested = {module->dlpi_addr, size};
  data_begin = AddressOf(read_only_end > last.p_vaddr ? read_only_end : last.p_vaddr);
  zeros_begin = AddressOf(PageEnd(last.p_vaddr + last.p_filesz));
  zeros_end = AddressOf(PageEnd(size));
  dynamic_section = reinterpret_cast<const ElfW(Dyn)*>(AddressOf(dynamic));
  return 1;
}

std::uintptr_t DynamicEntry(int tag) {
  const auto* entry = dynamic_section;
  while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
  return entry->d_un.d_val;
}

using Routine = void (*)();

Routine* Routines(int tag) { return reinterpret_cast<Routine*>(AddressOf(DynamicEntry(tag))); }
std::size_t Count(int tag) { return DynamicEntry(tag) / sizeof(Routine); }

}  // namespace

void SetModule(void* address) {
  const Unwatched unwatched;
  KATA_LIBC(dl_iterate_phdr)(Examine, address);
  saved_data = KATA_LIBC(mmap)(nullptr, zeros_begin - data_begin, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (saved_data == MAP_FAILED) Fail(Fault::kRefused, "the system refused more memory");
  KATA_LIBC(memcpy)(saved_data, data_begin, zeros_begin - data_begin);
}

bool InPackagedLibrary(const void* address) {
  return !InModule(address) && (address < __executable_start || address >= etext);
}

void FinishModule() {
  Acquire(&state);  // Detached threads have ended, and no rule is about the process's exit.
  abi::__cxa_finalize(&first_thread_key);
  for (std::size_t i = Count(DT_FINI_ARRAYSZ); i-- > 0;) Routines(DT_FINI_ARRAY)[i]();
}

void RestartModule() {
  KATA_LIBC(memcpy)(data_begin, saved_data, zeros_begin - data_begin);
  KATA_LIBC(madvise)(zeros_begin, zeros_end - zeros_begin, MADV_DONTNEED);
  ResetThreadLocals();
  for (std::size_t i = 0; i < Count(DT_INIT_ARRAYSZ); ++i) Routines(DT_INIT_ARRAY)[i]();
}

// The linker sends the module's calls here. A run's first thread outlives it, so the C library
// would never destroy that thread's objects.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_thread_atexit(void (*destroy)(void*), void* object, void* module) {
  using namespace __cxxabiv1;  // NOLINT(google-build-using-namespace)
  return self != nullptr && self->id == 0
             ? abi::__cxa_atexit(destroy, object, &first_thread_key)
             : KATA_FIRST(__cxa_thread_atexit)(destroy, object, module);
}

}  // namespace kata::sim
