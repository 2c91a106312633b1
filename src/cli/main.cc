#include "cli/command.h"

#ifdef CARBON_MIMALLOC
#include <malloc.h>
#include <mimalloc.h>

#include <cstdlib>
#include <new>

#include "base/limits.h"

// Small blocks come from mimalloc's heap for each thread, which is quick. Large ones, metadata above all, share the C
// library's one heap: they outlive their request and are freed by any thread, which left the threads' heaps half empty.
namespace {

constexpr std::size_t large_bytes = 16 * carbon::kib;

void tune_shared_heap() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread has started
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 4 * carbon::mib);
  mallopt(M_TRIM_THRESHOLD, 16 * carbon::mib);
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace

// The C++ library's other forms of new and delete call these, but for the aligned ones, which keep to its own heap.
void* operator new(std::size_t bytes) {
  void* const block = bytes < large_bytes ? mi_malloc(bytes) : std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  mi_is_in_heap_region(block) ? mi_free(block) : std::free(block);
}

[[gnu::noinline]] void operator delete(void* block, std::size_t bytes) noexcept {
  bytes < large_bytes ? mi_free(block) : std::free(block);
}
#endif

int main(int argc, char** argv) {
#ifdef CARBON_MIMALLOC
  tune_shared_heap();
#endif
  return carbon::cli::run_command_line(argc, argv, CARBON_VERSION);
}
