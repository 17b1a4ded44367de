#include "solve/cycle.hpp"

namespace heat {
namespace {

// Two Jacobi sweeps with these weights are the Chebyshev polynomial that damps eigenvalues from 0.5 to 2,
// which are the errors that the next level cannot hold.
constexpr float first_weight = 0.5617F;
constexpr float second_weight = 1.3895F;

/// The sum over a cell's faces of coupling times `value` in the neighbour.
template <class Faces, class Value>
YOKE_HOST_DEVICE inline float pull(Faces left, Faces below, const Value& value, coordinate i, coordinate j) {
  return left(i, j) * value(i, j - 1) + left(i, j + 1) * value(i, j + 1) + below(i, j) * value(i - 1, j) +
         below(i + 1, j) * value(i + 1, j);
}

/// A Jacobi sweep from zero needs no neighbours, so it is worked out where it is used.
struct first_sweep {
  yoke::cells<const float, 2> inverse, r;

  YOKE_HOST_DEVICE float operator()(coordinate i, coordinate j) const { return inverse(i, j) * r(i, j); }
};

void smooth_from_zero(const yoke::policy& where, level& at) {
  yoke::for_each_index(where, at.cells,
                       YOKE_FN((coordinate i, coordinate j, auto left, auto below, auto inverse, auto r, auto z) {
                         constexpr float both = first_weight * second_weight;
                         const float pulled = pull(left, below, first_sweep{inverse, r}, i, j);
                         z(i, j) = inverse(i, j) * ((first_weight + second_weight - both) * r(i, j) + both * pulled);
                       }),
                       yoke::read(at.left), yoke::read(at.below), yoke::read(at.inverse_diagonal),
                       yoke::read(at.r), yoke::overwrite(at.z));
}

struct sweep {
  float weight;

  template <class In, class Out, class... Sum>
  YOKE_HOST_DEVICE void operator()(coordinate i, coordinate j, In left, In below, In inverse, In r, In z,
                                   Out next, Sum... product) const {
    const float value = z(i, j) + weight * (inverse(i, j) * (r(i, j) + pull(left, below, z, i, j)) - z(i, j));
    (product.add(0, static_cast<double>(r(i, j)) * value), ...);
    next(i, j) = value;
  }
};

template <class... Sum>
void smooth(const yoke::policy& where, level& at, float weight, const Sum&... product) {
  yoke::for_each_index(where, at.cells, yoke::portable(sweep{weight}), yoke::read(at.left),
                       yoke::read(at.below), yoke::read(at.inverse_diagonal).within(0),
                       yoke::read(at.r).within(0), yoke::read(at.z), yoke::overwrite(at.spare), product...);
  swap(at.z, at.spare);
}

/// The residual of a group of cells. What flows between them cancels, so only its outer faces count.
template <coordinate Height, coordinate Width>
struct group_residual {
  template <class In, class Out>
  YOKE_HOST_DEVICE void operator()(coordinate row, coordinate column, In mass, In left, In below, In r, In z,
                                   Out coarse) const {
    const coordinate i = row * Height, j = column * Width;
    float sum = cell<0, 0>(i, j, mass, left, below, r, z);
    if constexpr (Width == 2) sum += cell<0, 1>(i, j + 1, mass, left, below, r, z);
    if constexpr (Height == 2) sum += cell<1, 0>(i + 1, j, mass, left, below, r, z);
    if constexpr (Width == 2 && Height == 2) sum += cell<1, 1>(i + 1, j + 1, mass, left, below, r, z);
    coarse(row, column) = sum;
  }

  template <coordinate Row, coordinate Column, class In>
  YOKE_HOST_DEVICE static float cell(coordinate i, coordinate j, In mass, In left, In below, In r, In z) {
    const float own = z(i, j);
    float sum = r(i, j) - mass(i, j) * own;
    if constexpr (Column == 0) sum += left(i, j) * (z(i, j - 1) - own);
    if constexpr (Column == Width - 1) sum += left(i, j + 1) * (z(i, j + 1) - own);
    if constexpr (Row == 0) sum += below(i, j) * (z(i - 1, j) - own);
    if constexpr (Row == Height - 1) sum += below(i + 1, j) * (z(i + 1, j) - own);
    return sum;
  }
};

template <coordinate Height, coordinate Width>
struct add_to_group {
  template <class In, class Out>
  YOKE_HOST_DEVICE void operator()(coordinate row, coordinate column, In coarse, Out z) const {
    const coordinate i = row * Height, j = column * Width;
    const float change = coarse(row, column);
    z(i, j) += change;
    if constexpr (Width == 2) z(i, j + 1) += change;
    if constexpr (Height == 2) z(i + 1, j) += change;
    if constexpr (Width == 2 && Height == 2) z(i + 1, j + 1) += change;
  }
};

/// `f.template operator()<Height, Width>()` for a level's groups, so that the loops over them vectorise.
template <class F>
void with_group(const level& fine, const F& f) {
  if (fine.group[0] == 1) return f.template operator()<1, 2>();
  fine.group[1] == 1 ? f.template operator()<2, 1>() : f.template operator()<2, 2>();
}

void pass_down(const yoke::policy& where, const level& fine, level& coarse) {
  with_group(fine, [&]<coordinate Height, coordinate Width>() {
    const auto finer = [](const floats& each) { return yoke::read(each).per_index(Height); };
    yoke::for_each_index(where, fine.groups, yoke::portable(group_residual<Height, Width>{}),
                         finer(fine.mass), finer(fine.left), finer(fine.below), finer(fine.r).within(0),
                         finer(fine.z), yoke::write(coarse.r));
  });
  share_coarse(fine, coarse.r);
}

void pass_up(const yoke::policy& where, level& fine, const level& coarse) {
  with_group(fine, [&]<coordinate Height, coordinate Width>() {
    yoke::for_each_index(where, fine.groups, yoke::portable(add_to_group<Height, Width>{}),
                         yoke::read(coarse.z).within(0), yoke::update(fine.z).per_index(Height));
  });
}

}  // namespace

void run_cycle(const yoke::policy& where, std::span<level> levels, const yoke::subvector<double>& product) {
  for (std::size_t depth = 0; depth < levels.size(); ++depth) {
    smooth_from_zero(where, levels[depth]);
    if (depth + 1 < levels.size()) pass_down(where, levels[depth], levels[depth + 1]);
  }
  for (std::size_t depth = levels.size(); depth-- > 0;) {
    if (depth + 1 < levels.size()) pass_up(where, levels[depth], levels[depth + 1]);
    smooth(where, levels[depth], second_weight);
    if (depth != 0) smooth(where, levels[depth], first_weight);
  }
  smooth(where, levels[0], first_weight, yoke::sum_into(product));
}

}  // namespace heat
