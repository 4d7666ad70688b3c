#include <fmt/format.h>

#include <netkiln/dataset.hpp>
#include <netkiln/random.hpp>
#include <numeric>

#include "kinship.hpp"

namespace netkiln {
namespace {

/// For each of some classes, some of its rows.
using ClassRows = std::vector<std::vector<Index>>;

struct PairList {
  LongArray<Index> firsts;
  LongArray<Index> seconds;
  LongArray<float> pools;
};

/// The classes and their rows, both in a random order.
ClassRows rows_by_class(const RawRows& rows, const Random& random) {
  const std::vector<const Column*> inputs = rows.with(Column::Role::input);
  const std::vector<const Column*> targets = rows.with(Column::Role::target);
  if (inputs.size() != 1 || inputs[0]->kind != Column::Kind::array) {
    throw InputError::in_option("of", "pairs are made of rows that are one array or image",
                                "give such a dataset, without 'standardize'");
  }
  if (targets.size() != 1 || targets[0]->shape.size() != 1) {
    throw InputError::in_option("of", "pairs need one class for each row",
                                "give that dataset one target, with a label for each row");
  }
  // Several of a column's texts may be one label.
  const std::vector<std::string>& texts = targets[0]->texts;
  using Label = std::pair<std::string_view, double>;
  std::map<Label, std::vector<Index>> found;
  for (Index row = 0; row < rows.count; ++row) {
    if (const double label = targets[0]->cells.at(row); !std::isnan(label)) {
      found[texts.empty() ? Label("", label) : Label(texts[static_cast<Index>(label)], 0)]
          .push_back(row);
    }
  }
  std::vector<Index> order(found.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  ClassRows classes(found.size());
  for (Index number = 0; auto& entry : found) {
    random.fork(number).shuffle(entry.second);
    classes[order[number++]] = std::move(entry.second);
  }
  return classes;
}

Column rows_as_input(const std::string& name, Column column, const LongArray<Index>& rows) {
  const Index width = column.shape.size();
  column.name = column.field = name;
  column.cells = column.cells.visit([&]<class T>(const T* values) {
    std::vector<T> chosen(rows.size() * width);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      std::copy_n(values + rows[i] * column.cells.stride, width, &chosen[i * width]);
    }
    return Cells::of(std::move(chosen), width);
  });
  return column;
}

struct PairsDataset : Dataset {
  Choice<Dataset> of;
  Index partners = 1;
  Index pools = 50;
  std::string hold_out = "rows";
  Index seed = 0;

  static void describe(Spec<PairsDataset>& spec) {
    spec.summary(
        "Pairs of another dataset's arrays or images, as the inputs `a` and `b`. The target `same` "
        "is 1 if they have one class.");
    spec.option("of", &PairsDataset::of, "The dataset, with a class for each row.").required();
    spec.option("partners", &PairsDataset::partners,
                "Each row is paired with so many of its own class, and as many of others.")
        .at_least(1)
        .at_most(100);
    spec.option("pools", &PairsDataset::pools,
                "The training rows are dealt into up to so many pools, and paired within each. "
                "`split` takes whole pools, so no row is in two splits.")
        .at_least(1)
        .at_most(10'000);
    spec.option("hold_out", &PairsDataset::hold_out,
                "`classes` keeps each class in one pool, so that `split` holds out whole classes.")
        .one_of({"rows", "classes"});
    spec.option("seed", &PairsDataset::seed, "Chooses the pools and the partners.").at_least(0);
  }

  /// A pool gets two rows of a class, or two classes, at a time, so that each finds partners. A row
  /// is left out if it has kin in an earlier set, or in a pool that its class may not enter.
  std::vector<ClassRows> deal(const ClassRows& classes, Index count, Index first,
                              Kinship& kin) const {
    // Rows of several classes must meet in each pool.
    const auto all = std::transform_reduce(classes.begin(), classes.end(), Index{0}, std::plus(),
                                           [](auto& rows) { return std::ssize(rows); });
    count = std::clamp<Index>(hold_out == "rows" ? all / 8 : std::ssize(classes) / 2, 1, count);
    std::vector<ClassRows> dealt(count);
    std::unordered_map<Index, Index> pool_of_kin;
    for (Index number = 0, turn = 0; number < std::ssize(classes); ++number) {
      std::map<Index, std::vector<Index>> parts;
      // The others follow their kin, so they must not take a partner's place.
      std::vector<Index> members = classes[number];
      const Index size =
          std::stable_partition(members.begin(), members.end(),
                                [&](Index row) { return kin.eldest(first + row) == first + row; }) -
          members.begin();
      for (Index i = 0; i < std::ssize(members); ++i) {
        turn += i % 2 == 0 && i + 1 < size ? 1 : 0;
        const Index wanted = (hold_out == "rows" ? turn : number) % count;
        const Index eldest = kin.eldest(first + members[i]);
        const Index pool = pool_of_kin.emplace(eldest, wanted).first->second;
        if (eldest >= first && (hold_out == "rows" || pool == wanted)) {
          parts[pool].push_back(members[i]);
        }
      }
      for (auto& [pool, rows] : parts) {
        dealt[pool].push_back(std::move(rows));
      }
    }
    return dealt;
  }

  /// Pairs of one class and of two take turns.
  void add_pairs(const ClassRows& pool, Index number, const Random& random, PairList& list) const {
    std::vector<Index> all;
    for (const std::vector<Index>& rows : pool) {
      all.insert(all.end(), rows.begin(), rows.end());
    }
    Index start = 0;
    for (const std::vector<Index>& rows : pool) {
      const Index size = std::ssize(rows);
      for (Index i = 0; size > 1 && pool.size() > 1 && i < size * partners; ++i) {
        const Index own = i / partners;
        const Index other = random.below(std::ssize(all) - size, std::ssize(list.firsts));
        list.firsts.insert(list.firsts.end(), 2, rows[own]);
        list.seconds.push_back(rows[(own + 1 + i % partners % (size - 1)) % size]);
        list.seconds.push_back(all[other < start ? other : other + size]);
        list.pools.insert(list.pools.end(), 2, static_cast<float>(number));
      }
      start += size;
    }
  }

  RawRows paired(const RawRows& rows, const std::string& set, Kinship& kin,
                 std::vector<std::string>& notes) const {
    const Random random(seed, "pairs", set);
    const ClassRows classes = rows_by_class(rows, random.fork(-1));
    Column pool_names{.name = "pool", .kind = Column::Kind::text, .role = Column::Role::group};
    PairList list;
    for (const ClassRows& pool : deal(classes, set == "training" ? pools : 1, kin.add(rows), kin)) {
      add_pairs(pool, std::ssize(pool_names.texts), random, list);
      pool_names.texts.push_back(set + std::to_string(pool_names.texts.size()));
    }
    const Index count = std::ssize(list.firsts);
    if (count == 0) {
      throw InputError::in_option("of", "no pairs can be made of the " + set + " rows",
                                  "they need two classes or more, with several rows each that no "
                                  "other set has; with few rows, lower 'pools'");
    }
    if (const Index left = rows.count - count / 2 / partners; left > 0) {
      notes.push_back(fmt::format(
          "{} of the {} {} rows start no pair: they lack a partner, or are like another split's",
          left, rows.count, set));
    }
    LongArray<float> same(count);
    for (Index i = 0; i < count; i += 2) {
      same[i] = 1;
    }
    const Column& input = *rows.find(Column::Role::input);
    pool_names.cells = Cells::of(std::move(list.pools));
    return {count,
            {rows_as_input("a", input, list.firsts),
             rows_as_input("b", input, list.seconds),
             {.name = "same", .role = Column::Role::target, .cells = Cells::of(std::move(same))},
             pool_names},
            fmt::format("{} in pairs ({} pools of {}, seed {})",
                        rows.source.empty() ? of.type() : rows.source, pools, hold_out, seed)};
  }

  RawData open(const DataRequest& request) const override {
    RawData given;
    try {
      given = of.make()->open({.targets = {{"", TargetKind::classes}},
                               .group = request.group,
                               .folders = request.folders,
                               .image_roots = request.image_roots,
                               .only_lists_files = request.only_lists_files});
    } catch (const InputError& error) {
      throw of.locate(error);
    }
    if (request.only_lists_files) {
      return given;
    }
    RawData data = given;
    Kinship kin;
    data.train = paired(given.train, "training", kin, data.notes);
    if (given.validation.count > 0) {
      data.validation = paired(given.validation, "validation", kin, data.notes);
    }
    if (given.test.count > 0) {
      data.test = paired(given.test, "test", kin, data.notes);
    }
    return data;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_pairs, registry) { registry.add<netkiln::PairsDataset>("pairs"); }
