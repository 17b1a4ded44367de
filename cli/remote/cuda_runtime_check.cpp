#include "remote/cuda_runtime_check.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>

#include "wire/system.hpp"

namespace yoke::cli {
namespace {

// Empty unless all of it is there.
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset ? bytes.substr(offset, size) : "";
}

// Zeros unless all of it is there.
template <class T>
T record(std::string_view bytes, std::uint64_t index) {
  T value{};
  slice(bytes, index * sizeof value, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

bool is_named(std::string_view names, std::uint64_t offset, std::string_view name) {
  return slice(names, offset, name.size() + 1) == std::string(name) + '\0';
}

std::string_view section(std::string_view file, std::string_view name) {
  const auto header = record<Elf64_Ehdr>(file, 0);
  const std::string_view table = slice(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto contents = [&](const Elf64_Shdr& each) { return slice(file, each.sh_offset, each.sh_size); };
  const std::string_view names = contents(record<Elf64_Shdr>(table, header.e_shstrndx));
  for (std::size_t index = 0; index < table.size() / sizeof(Elf64_Shdr); ++index) {
    const auto each = record<Elf64_Shdr>(table, index);
    if (is_named(names, each.sh_name, name)) return contents(each);
  }
  return {};
}

// The version in the name of the libcudart that the program needs, or nothing.
std::string_view shared_runtime(std::string_view file) {
  constexpr std::string_view stem = "libcudart.so.";
  const std::string_view entries = section(file, ".dynamic");
  const std::string_view names = section(file, ".dynstr");
  for (std::size_t index = 0; index < entries.size() / sizeof(Elf64_Dyn); ++index) {
    const auto entry = record<Elf64_Dyn>(entries, index);
    if (entry.d_tag == DT_NEEDED && slice(names, entry.d_un.d_val, stem.size()) == stem) {
      const std::string_view rest = names.substr(entry.d_un.d_val + stem.size(), 8);
      return rest.substr(0, rest.find_first_not_of("0123456789."));
    }
  }
  return {};
}

// Stripping leaves the runtime's error messages. This one is in two parts so that yoke does not hold it too.
bool holds_runtime(std::string_view file) {
  const std::string message =
      std::string("CUDA driver version is insufficient") + " for CUDA runtime version";
  const std::string_view constants = section(file, ".rodata");
  const auto holds = [&](std::string_view text) {
    return !constants.empty() &&
           memmem(constants.data(), constants.size(), text.data(), text.size()) != nullptr;
  };
  return holds(message) && holds("libcuda.so");
}

}  // namespace

std::string cuda_runtime_problem(std::string_view program) {
  if (!program.starts_with(ELFMAG) || record<Elf64_Ehdr>(program, 0).e_ident[EI_CLASS] != ELFCLASS64)
    return "";
  const std::string_view version = shared_runtime(program);
  if (version.empty() && holds_runtime(program)) {
    return "has the CUDA runtime linked statically, so it cannot use a remote GPU; link it with "
           "`nvcc -cudart shared`, or set CMake's CUDA_RUNTIME_LIBRARY to Shared";
  }
  if (version.empty() || version == "13") return "";
  return "needs the runtime of CUDA " + std::string(version) + "; build it with CUDA 13 and `-cudart shared`";
}

void check_cuda_runtime(const std::string& file) {
  const remote::descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat facts{};
  if (!opened || fstat(opened.get(), &facts) != 0) return;  // A program may be run without being read.
  const auto size = static_cast<std::size_t>(facts.st_size);
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, opened.get(), 0);
  if (mapped == MAP_FAILED) return;
  const std::string problem = cuda_runtime_problem({static_cast<const char*>(mapped), size});
  munmap(mapped, size);
  if (!problem.empty()) throw std::runtime_error(file + ' ' + problem);
}

}  // namespace yoke::cli
