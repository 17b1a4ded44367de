#include "results/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <functional>

#include "common/npy.hpp"
#include "common/picture.hpp"
#include "support/files.hpp"

namespace heat {
namespace {

template <class T>
std::string_view bytes_of(const T* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

/// VTK's XML image data, with the arrays appended raw, each after its length.
void write_vtk(const std::string& path, const problem& posed, const std::vector<double>& u,
               const std::vector<double>& density, const std::vector<double>& energy) {
  const std::uint64_t length = u.size() * sizeof(double);
  const std::string head = fmt::format(
      R"(<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
  <ImageData WholeExtent="0 {0} 0 {1} 0 0" Origin="{2} {3} 0" Spacing="{4} {5} 1">
    <Piece Extent="0 {0} 0 {1} 0 0">
      <CellData Scalars="u">
        <DataArray type="Float64" Name="u" format="appended" offset="0"/>
        <DataArray type="Float64" Name="density" format="appended" offset="{6}"/>
        <DataArray type="Float64" Name="energy" format="appended" offset="{7}"/>
      </CellData>
    </Piece>
  </ImageData>
  <AppendedData encoding="raw">
_)",
      posed.cells[0], posed.cells[1], posed.origin[0], posed.origin[1], posed.cell_size(0),
      posed.cell_size(1), sizeof length + length, 2 * (sizeof length + length));
  const std::string_view lead = bytes_of(&length, 1);
  yoke::support::write_file(
      path, {head, lead, bytes_of(u.data(), u.size()), lead, bytes_of(density.data(), u.size()), lead,
             bytes_of(energy.data(), u.size()), "\n  </AppendedData>\n</VTKFile>\n"});
}

}  // namespace

void prepare_folder(const std::string& folder) {
  yoke::support::make_folder(folder);
  for (const char* name : {"/heat.vti", "/u.npy", "/density.npy", "/energy.npy", "/u.png"})
    yoke::support::check_writable(folder + name);
}

void write_fields(const std::string& folder, const problem& posed, std::vector<double> u,
                  const std::vector<double>& density) {
  const auto columns = static_cast<std::size_t>(posed.cells[0]);
  const auto rows = static_cast<std::size_t>(posed.cells[1]);
  std::vector<double> energy(u.size());
  std::transform(u.begin(), u.end(), density.begin(), energy.begin(), std::divides<>());
  write_vtk(folder + "/heat.vti", posed, u, density, energy);
  yoke::apps::write_npy(folder + "/u.npy", {rows, columns}, u);
  yoke::apps::write_npy(folder + "/density.npy", {rows, columns}, density);
  yoke::apps::write_npy(folder + "/energy.npy", {rows, columns}, energy);

  for (std::size_t row = 0; row < rows / 2; ++row)
    std::swap_ranges(&u[row * columns], &u[row * columns] + columns, &u[(rows - 1 - row) * columns]);
  const auto [coldest, hottest] = std::minmax_element(u.begin(), u.end());
  yoke::apps::write_picture(
      folder + "/u.png", u, columns,
      {.aspect = posed.size[1] / posed.size[0], .logarithmic = *coldest > 0 && *hottest > 30 * *coldest});
}

}  // namespace heat
