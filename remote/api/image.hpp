// How long device code is. CUDA's functions take only its address.
#pragma once

#include <cstddef>
#include <cstdint>

namespace yoke::remote {

/// The size of the fat binary, ELF file or PTX text at `image`, reading no more than `readable` bytes. It is
/// over `readable` if the image does not end within them.
std::size_t image_size(const void* image, std::size_t readable = SIZE_MAX / 2);

}  // namespace yoke::remote
