#include "api/image.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace yoke::remote {
namespace {

/// As in fatbinary.h, which came with toolkits up to CUDA 10. Nothing after it is looked at.
struct fat_header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

constexpr std::size_t endless = SIZE_MAX;

std::size_t end_of(std::uint64_t start, std::uint64_t size) {
  return start + size < start ? endless : start + size;
}

template <class T>
T read_at(const char* image, std::size_t offset) {
  T object;
  std::memcpy(&object, image + offset, sizeof object);
  return object;
}

std::size_t elf_size(const char* image, std::size_t readable) {
  if (readable < sizeof(Elf64_Ehdr)) return endless;
  const auto file = read_at<Elf64_Ehdr>(image, 0);
  if (end_of(file.e_shoff, sizeof(Elf64_Shdr)) > readable) return endless;
  const std::uint64_t sections =
      file.e_shnum != 0 ? file.e_shnum : read_at<Elf64_Shdr>(image, file.e_shoff).sh_size;
  if (sections > readable / sizeof(Elf64_Shdr)) return endless;
  std::size_t size = std::max(end_of(file.e_shoff, sections * sizeof(Elf64_Shdr)),
                              end_of(file.e_phoff, std::uint64_t{file.e_phnum} * file.e_phentsize));
  if (size > readable) return endless;
  const std::size_t tables_end = size;
  for (std::uint64_t i = 0; i < sections; ++i) {
    const auto section = read_at<Elf64_Shdr>(image, file.e_shoff + i * sizeof(Elf64_Shdr));
    // Shared memory's sections have a size but no bytes, under types of NVIDIA's own; they start before the
    // tables, which the toolkit writes last.
    if (section.sh_type != SHT_NOBITS && (section.sh_type < SHT_LOPROC || section.sh_offset >= tables_end))
      size = std::max(size, end_of(section.sh_offset, section.sh_size));
  }
  return size;
}

}  // namespace

std::size_t image_size(const void* image, std::size_t readable) {
  const auto* const text = static_cast<const char*>(image);
  const auto starts_with = [&](const char* magic) {
    return readable >= 4 && std::strncmp(text, magic, 4) == 0;
  };
  if (starts_with(ELFMAG)) return elf_size(text, readable);
  if (!starts_with("\x50\xed\x55\xba")) return strnlen(text, readable) + 1;
  if (readable < sizeof(fat_header)) return endless;
  const auto header = read_at<fat_header>(text, 0);
  return end_of(header.header_size, header.size);
}

}  // namespace yoke::remote
