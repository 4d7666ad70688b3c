#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formula/graph/elementwise.hpp"
#include "formula/language/library.hpp"

namespace netkiln::formula {
namespace {

using Given = const Arguments&;

/// In their order. None, or an empty list, stands for all.
std::vector<int> axes_in(const Object& dim, const Expression& x) {
  std::vector<int> axes;
  for (const Object& axis : dim.is_none() ? std::vector<Object>() : dim.listed()) {
    axes.push_back(x.axis_at(axis.axis()));
  }
  std::ranges::sort(axes);
  if (std::ranges::adjacent_find(axes) != axes.end()) {
    throw InputError("an axis is named twice", "name each once");
  }
  return axes.empty() ? all_axes(x.rank()) : axes;
}

Extents reduced_shape(const Expression& x, const std::vector<int>& axes, bool keeps) {
  Extents shape;
  for (const int axis : all_axes(x.rank())) {
    if (const bool goes = std::ranges::count(axes, axis) > 0; keeps || !goes) {
      shape.push_back(goes ? 1 : x.size(axis));
    }
  }
  return shape;
}

/// The batch comes last, so that each row is summed by itself first.
Expression summed(const Expression& x, const std::vector<int>& axes, bool keeps) {
  Expression sums = x;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    sums = sums.sum(*axis);
  }
  return sums.reshape(reduced_shape(x, axes, keeps));
}

Object counted_along(Given a) {
  Extents sizes;
  for (const int axis : axes_in(a[1], a.tensor())) {
    sizes.push_back(a.tensor().size(axis));
  }
  const Extent count = product_of(sizes);
  // Sequences differ in length, so their steps in a whole batch have to be counted.
  if (count.depends_on(Extent::rows()) && count.unknowns().size() > 1) {
    return summed(a.graph.constant(1).expand(sizes), all_axes(std::ssize(sizes)), false);
  }
  return count;
}

/// Several axes are made one, so that all equal values share the gradient alike.
Object largest_along(Given a) {
  const Expression x = a.tensor();
  const std::vector<int> axes = axes_in(a[1], x);
  const Extents shape = reduced_shape(x, axes, a[2].flag());
  if (axes.size() == 1) {
    return x.max(axes[0]).reshape(shape);
  }
  std::vector<int> order = all_axes(x.rank());
  std::stable_partition(order.begin(), order.end(),
                        [&](int axis) { return std::ranges::count(axes, axis) == 0; });
  Extents flat = reduced_shape(x, axes, false);
  flat.emplace_back(-1);
  return x.permute(order).reshape(flat).max(-1).reshape(shape);
}

/// In rounds that each join what lies twice as far apart, so that a zero gets its right gradient.
Object running_products(Given a) {
  Expression x = a.tensor();
  const int axis = a[1].axis();
  const Index count = x.size(axis).fixed();
  for (Index shift = 1; shift < count; shift *= 2) {
    x = Expression::concat({x.slice(axis, 0, shift),
                            x.slice(axis, shift, count - shift) * x.slice(axis, 0, count - shift)},
                           axis);
  }
  return x;
}

Object raised(Given a) {
  constexpr double most_factors = 8;
  const Expression x = a.tensor();
  const double exponent = a[1].is_number() ? a[1].number() : NAN;
  const double size = std::abs(exponent);
  if (size != 0.5 && !(size >= 1 && size <= most_factors && size == std::floor(size))) {
    return x.apply("pow", {a.tensor(1)});
  }
  Expression power = size == 0.5 ? x.apply("sqrt") : x;
  for (int factors = 1; factors < size; ++factors) {
    power = power * x;
  }
  return exponent < 0 ? 1 / power : power;
}

Object counted_up(Given a) {
  const bool has_start = !a[1].is_none();
  const Object start = has_start ? a[0] : Object(Index{0});
  const Object& end = has_start ? a[1] : a[0];
  if (a[2].number() == 0) {
    throw InputError("arange's step cannot be 0", "give it another");
  }
  std::optional<Extent> count;
  if (!start.is_number() || !end.is_number()) {
    count = (end.extent() - start.extent()).over(a[2].extent());
  }
  if (!count) {
    count =
        Object(std::max(std::ceil((end.number() - start.number()) / a[2].number()), 0.0)).extent();
  }
  const Expression steps = a.graph.iota(*count) * a[2].number();
  return has_start ? steps + start.tensor(a.graph) : steps;
}

Object flattened(Given a) {
  const Expression x = a.tensor().rank() == 0 ? a.tensor().reshape({1}) : a.tensor();
  const int first = x.axis_at(a[1].axis());
  const int last = x.axis_at(a[2].axis());
  if (first > last) {
    throw InputError("flatten's first axis comes after its last", "swap them");
  }
  Extents shape = with_extent(x.shape(), first,
                              product_of(std::span(x.shape()).subspan(first, last - first + 1)));
  shape.erase(shape.begin() + first + 1, shape.begin() + last + 1);
  return x.reshape(shape);
}

Expression with_axis(const Expression& x, int axis) {
  Extents shape = x.shape();
  shape.emplace_back(1);
  const int at = x.reshape(shape).axis_at(axis);
  std::rotate(shape.begin() + at, shape.end() - 1, shape.end());
  return x.reshape(shape);
}

Object squeezed(Given a) {
  const Expression x = a.tensor();
  std::vector<int> axes = axes_in(a[1], x);
  std::erase_if(axes, [&x](int axis) { return x.size(axis) != 1; });
  return x.reshape(reduced_shape(x, axes, false));
}

Object moved_axis(Given a) {
  const Expression x = a.tensor();
  const int from = x.axis_at(a[1].axis());
  std::vector<int> axes = all_axes(x.rank());
  axes.erase(axes.begin() + from);
  axes.insert(axes.begin() + x.axis_at(a[2].axis()), from);
  return x.permute(axes);
}

Object expanded_to(Given a) {
  const Expression x = a.tensor();
  Extents shape = a.extents(1);
  for (int back = 1; back <= std::min<Index>(x.rank(), std::ssize(shape)); ++back) {
    Extent& extent = shape[shape.size() - back];
    extent = extent == -1 ? x.size(-back) : extent;
  }
  return x.expand(shape);
}

/// Each value `times` in a row, or with `is_tiled` the whole axis so often.
Expression repeated(const Expression& x, int axis, const Extent& times, bool is_tiled) {
  axis = x.axis_at(axis);
  const Expression apart = with_axis(x, is_tiled ? axis : axis + 1);
  return apart.expand(with_extent(apart.shape(), is_tiled ? axis : axis + 1, times))
      .reshape(with_extent(x.shape(), axis, x.size(axis) * times));
}

Object tiled(Given a) {
  const Extents times = a.extents(1);
  Expression x = a.tensor();
  while (x.rank() < std::ssize(times)) {
    x = with_axis(x, 0);
  }
  for (int back = 1; back <= std::ssize(times); ++back) {
    x = repeated(x, -back, times[times.size() - back], true);
  }
  return x;
}

Object flipped_along(Given a) {
  Expression x = a.tensor();
  for (const int axis : axes_in(a[1], x)) {
    x = x.slice(axis, x.size(axis) - 1, x.size(axis), -1);
  }
  return x;
}

Object padded_by(Given a) {
  Expression x = a.tensor();
  const Extents sizes = a.extents(1);
  if (sizes.size() % 2 != 0 || a[2].text != "constant") {
    throw InputError("pad takes a pair of sizes for each of the last axes, and mode='constant'",
                     "write pad(x, (0, 0, 1, 0)) for one step before a sequence");
  }
  Expression is_own = a.graph.constant(1).expand(x.shape());
  for (int pair = 0; pair < std::ssize(sizes) / 2; ++pair) {
    const auto cut = [](const Extent& size) {
      return size.is_fixed() && size.fixed() < 0 ? size * -1 : Extent(0);
    };
    const Extent& before = sizes[2 * pair];
    const Extent& after = sizes[2 * pair + 1];
    const Extent size = x.size(-1 - pair);
    for (Expression* each : {&x, &is_own}) {
      *each = each->slice(-1 - pair, cut(before), size - cut(before) - cut(after))
                  .spread(-1 - pair, before + cut(before), before + size + after);
    }
  }
  return a[3].is_number() && a[3].number() == 0 ? x : where(is_own, x, a.tensor(3));
}

std::vector<Expression> tensors_in(Given a, std::size_t number) {
  std::vector<Expression> tensors;
  for (const Object& item : a[number].listed()) {
    tensors.push_back(item.tensor(a.graph));
  }
  return tensors;
}

Object stacked(Given a) {
  std::vector<Expression> parts = tensors_in(a, 0);
  for (Expression& part : parts) {
    part = with_axis(part, a[1].axis());
  }
  return Expression::concat(parts, a[1].axis());
}

/// Into pieces of one size, of which the last may be smaller, or of the listed sizes.
Object split_into(const Expression& x, const Object& sizes, int axis) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the graph grows below.
  const Extent whole = x.size(axis);
  Extents each;
  if (sizes.is_tuple()) {
    std::ranges::transform(sizes.items, std::back_inserter(each), &Object::extent);
  } else if (const Extent size = sizes.extent(); size.is_fixed() && size.fixed() < 1) {
    throw InputError("a piece must hold at least one value", "give a size or a count above 0");
  } else {
    const std::optional<Extent> exact = whole.over(size);
    const Index count = exact ? exact->fixed() : whole.fixed() / size.fixed() + 1;
    each.assign(std::min(count, Object::most_items + 1), size);
    if (!exact) {
      each.back() = whole.fixed() % size.fixed();
    }
  }
  std::vector<Object> pieces;
  Extent start;
  for (const Extent& size : each) {
    pieces.emplace_back(x.slice(axis, start, size));
    start = start + size;
  }
  Object all(std::move(pieces));
  if (start != whole) {
    throw InputError(
        fmt::format("pieces of {} in all do not make up an axis of {}", start.text(), whole.text()),
        "change their sizes");
  }
  return all;
}

Object chunked(Given a) {
  const Extent size = a.tensor().size(a[2].axis());
  const Index count = a[1].integer();
  const std::optional<Extent> exact = count < 1 ? 0 : size.over(count);
  return split_into(a.tensor(), exact ? *exact : size.fixed() / count + 1, a[2].axis());
}

Object unbound(Given a) {
  const Expression x = a.tensor();
  Object pieces = split_into(x, Index{1}, a[1].axis());
  for (Object& piece : pieces.items) {
    piece = piece.expression.reshape(reduced_shape(x, {x.axis_at(a[1].axis())}, false));
  }
  return pieces;
}

Object sizes_of(Given a) {
  const Expression x = a.tensor();
  return a[1].is_none() ? Object(std::vector<Object>(x.shape().begin(), x.shape().end()))
                        : Object(x.size(a[1].axis()));
}

Object attended(Given a) {
  const std::vector<Expression> x{a.tensor(0), a.tensor(1), a.tensor(2)};
  const bool fits = std::ranges::all_of(x, [&](const Expression& each) {
    return each.rank() == 4 && each.size(0) == x[0].size(0) && each.size(2).is_fixed();
  });
  if (!fits || x[0].size(3) != x[1].size(3) || !x[0].size(2).over(x[1].size(2)) ||
      with_extent(x[2].shape(), 3, x[1].size(3)) != x[1].shape()) {
    throw InputError(
        fmt::format("attend cannot join queries of {}, keys of {} and values of {}",
                    text_of(x[0].shape()), text_of(x[1].shape()), text_of(x[2].shape())),
        "each is batch × steps × heads × channels; keys and values have the same steps "
        "and heads, which divide the queries' heads");
  }
  if (!(a[4].number() >= 0 && a[4].number() < 1)) {
    throw InputError("attend's dropout_p is a share of the weights", "give one from 0 to below 1");
  }
  const Fusion fusion{.kind = Fusion::Kind::attend,
                      .operands = {x[0].id(), x[1].id(), x[2].id()},
                      .is_causal = a[3].flag(),
                      .dropout = a[4].number()};
  const Expression plain = plain_attention(fusion, x);
  const bool has_kernel =
      x[2].size(3) == x[1].size(3) && (!fusion.is_causal || x[0].size(1) == x[1].size(1));
  return has_kernel ? a.graph.fuse(plain, fusion) : plain;
}

Object rotated(Given a) {
  const Expression x = a.tensor();
  if (x.rank() != 4 || !x.size(3).over(2) || !(a[1].number() > 0)) {
    throw InputError(
        "rope cannot turn a tensor of " + text_of(x.shape()),
        "it takes batch × steps × heads × an even number of channels, and a base above 0");
  }
  const Fusion fusion{.kind = Fusion::Kind::rope, .operands = {x.id()}, .base = a[1].number()};
  return a.graph.fuse(plain_attention(fusion, {x}), fusion);
}

std::vector<Definition> shape_functions() {
  return {
      {"size(x, dim=None)", {}, sizes_of},
      {"dim(x)", {}, [](Given a) { return Index{a.tensor().rank()}; }},
      {"numel(x)", {}, [](Given a) { return product_of(a.tensor().shape()); }},
      {"reshape|view(x, *shape)", {}, [](Given a) { return a.tensor().reshape(a.extents(1)); }},
      {"flatten(x, start_dim=0, end_dim=-1)", {}, flattened},
      {"unsqueeze(x, dim)", {}, [](Given a) { return with_axis(a.tensor(), a[1].axis()); }},
      {"squeeze(x, dim=None)", {}, squeezed},
      {"transpose|swapaxes(x, dim0, dim1)",
       {},
       [](Given a) { return a.tensor().transpose(a[1].axis(), a[2].axis()); }},
      {"permute(x, *dims)",
       {},
       [](Given a) {
         std::vector<int> axes;
         std::ranges::transform(a[1].listed(), std::back_inserter(axes), &Object::axis);
         return a.tensor().permute(axes);
       }},
      {"_reversed(x)",
       {},
       [](Given a) {
         const std::vector<int> axes = all_axes(a.tensor().rank());
         return a.tensor().permute({axes.rbegin(), axes.rend()});
       }},
      {"movedim|moveaxis(x, source, destination)", {}, moved_axis},
      {"expand|broadcast_to(x, *size)", {}, expanded_to},
      {"repeat|tile(x, *repeats)", {}, tiled},
      {"repeat_interleave(x, repeats, dim)",
       {},
       [](Given a) { return repeated(a.tensor(), a[2].axis(), a[1].extent(), false); }},
      {"_along(x, dim, start, stop)",
       {},
       [](Given a) {
         std::vector index(a.tensor().axis_at(a[1].axis()), Object({{}, {}}, Object::Kind::slice));
         index.emplace_back(std::vector{a[2], a[3]}, Object::Kind::slice);
         return subscript(a.graph, a.tensor(), index);
       }},
      {"flip(x, *dims)", {}, flipped_along},
      {"pad(x, pad, mode='constant', value=0)", {}, padded_by},
      {"cat|concat|concatenate(tensors, dim=0)",
       {},
       [](Given a) { return Expression::concat(tensors_in(a, 0), a[1].axis()); }},
      {"stack(tensors, dim=0)", {}, stacked},
      {"split(x, split_size, dim=0)",
       {},
       [](Given a) { return split_into(a.tensor(), a[1], a[2].axis()); }},
      {"chunk(x, chunks, dim=0)", {}, chunked},
      {"unbind(x, dim=0)", {}, unbound}};
}

std::vector<Definition> computing_functions() {
  return {
      {"pow(x, exponent)", {}, raised},
      {"tensor|as_tensor(data)", {}, [](Given a) { return a.tensor(); }},
      {"arange(start, end=None, step=1)", {}, counted_up},
      {"rand(*size)", {}, [](Given a) { return a.graph.random(Code::uniform, a.extents(0)); }},
      {"randn(*size)", {}, [](Given a) { return a.graph.random(Code::normal, a.extents(0)); }},
      {"sum(x, dim=None, keepdim=False)",
       {},
       [](Given a) { return summed(a.tensor(), axes_in(a[1], a.tensor()), a[2].flag()); }},
      {"_count(x, dim)", {}, counted_along},
      {"_as_mean(mean, x)",
       {},
       [](Given a) {
         const bool is_of_batch = a.tensor().rank() == 0 && a.tensor(1).rank() > 0 &&
                                  a.tensor(1).size(0).over(Extent::rows());
         return is_of_batch ? a.graph.fuse(a.tensor(), {Fusion::Kind::mean, {a.tensor(1).id()}})
                            : a.tensor();
       }},
      {"amax(x, dim=None, keepdim=False)", {}, largest_along},
      {"cumsum(x, dim)", {}, [](Given a) { return a.tensor().cumsum(a[1].axis()); }},
      {"cumprod(x, dim)", {}, running_products},
      {"_top(x, k, dim)",
       {},
       [](Given a) { return a.tensor().top_indices(a[2].axis(), a[1].extent()); }},
      {"gather(x, dim, index)",
       {},
       [](Given a) { return a.tensor().gather(a[1].axis(), a.tensor(2)); }},
      {"_scatter(src, dim, index, size)",
       {},
       [](Given a) { return a.tensor().scatter(a[1].axis(), a.tensor(2), a[3].extent()); }},
      {"matmul|mm|bmm|dot(x, other)", {}, [](Given a) { return a.tensor().matmul(a.tensor(1)); }},
      {"einsum(equation, *operands)",
       {},
       [](Given a) { return Expression::einsum(a[0].text, tensors_in(a, 1)); }},
      {"attend(q, k, v, causal=False, dropout_p=0)", {}, attended},
      {"rope(x, base=10000)", {}, rotated},
      {"_is_tensor(x)", {}, [](Given a) { return a[0].is_tensor(); }},
      {"_pair(values, indices)",
       {},
       [](Given a) {
         Object pair(a.values);
         pair.has_fields = true;
         return pair;
       }},
      {"_refuse(name, value)", {}, [](Given a) -> Object {
         throw InputError(fmt::format("'{}' cannot be {}", a[0].text, a[1].description()),
                          "write it as in PyTorch");
       }}};
}

}  // namespace

std::vector<Definition> native_functions() {
  std::vector<Definition> all = shape_functions();
  std::ranges::move(computing_functions(), std::back_inserter(all));
  constexpr std::array signatures{"(x)", "(x, other)", "(condition, x, other)"};
  for (const Elementwise& function : all_elementwise()) {
    if (function.name != "pow") {
      all.push_back({std::string(function.name) + signatures[function.operands - 1],
                     {},
                     [name = function.name](Given a) {
                       std::vector<Expression> others;
                       for (std::size_t i = 1; i < a.values.size(); ++i) {
                         others.push_back(a.tensor(i));
                       }
                       return a.tensor().apply(name, others);
                     }});
    }
  }
  return all;
}

}  // namespace netkiln::formula
