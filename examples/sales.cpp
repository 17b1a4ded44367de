// Groups a table that is kept in columns: from single sales to each shop's best-selling product.
//
//   sales [ROWS]
#include <cstdint>
#include <cstdio>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

namespace views = yoke::views;

constexpr int shops = 4;
constexpr int products = 1000;

struct table {
  yoke::vector<int> shop, product;
  yoke::vector<std::int64_t> cents;

  void resize(std::size_t rows) {
    shop.resize(rows);
    product.resize(rows);
    cents.resize(rows);
  }
};

/// One sale in ten is of the shop's speciality.
YOKE_HOST_DEVICE int speciality(int shop) { return 100 + 111 * shop; }

table make_sales(std::size_t rows) {
  table sales;
  sales.resize(rows);
  yoke::transform(views::iota(0, rows), views::zip(sales.shop, sales.product, sales.cents), YOKE_FN((std::size_t i) {
                    yoke::random rng(9, i);
                    const int shop = static_cast<int>(rng.below(shops));
                    const int product = rng.below(10) == 0 ? speciality(shop) : static_cast<int>(rng.below(products));
                    return yoke::tuple{shop, product, 100 + rng.below(900)};
                  }));
  return sales;
}

bool report(std::size_t rows) {
  table sales = make_sales(rows);
  const std::int64_t takings = yoke::reduce(sales.cents);

  // These sorts are stable, so the second leaves each shop's rows in order of product.
  yoke::sort_by_key(sales.product, views::zip(sales.shop, sales.cents));
  yoke::sort_by_key(sales.shop, views::zip(sales.product, sales.cents));
  const auto groups = views::zip(sales.shop, sales.product);
  sales.resize(yoke::reduce_by_key(groups, sales.cents, groups, sales.cents));
  bool right = yoke::reduce(sales.cents) == takings;

  // Tuples compare by their first part first.
  yoke::vector<yoke::tuple<std::int64_t, int>> best(shops);
  yoke::reduce_by_key(sales.shop, views::zip(sales.cents, sales.product), yoke::discard, best,
                      yoke::maximum{});
  for (int shop = 0; const auto& [cents, product] : best.read()) {
    std::printf("Shop %d took most for product %d: %.2f\n", shop, product, static_cast<double>(cents) / 100);
    right &= product == speciality(shop++);
  }
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  return run_example(argc, argv, {"rows", 1000, 10'000'000, 1'000'000'000}, report);
}
