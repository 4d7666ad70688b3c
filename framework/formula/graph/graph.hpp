#pragma once

#include <deque>
#include <functional>
#include <map>
#include <netkiln/error.hpp>
#include <netkiln/expression.hpp>

namespace netkiln::formula {

/// The primitive operations. Each has its shape in expression.cpp, its gradient in gradients.cpp,
/// its loop in program/ and its ONNX form in onnx_writer.cpp.
enum class Code {
  input,
  parameter,
  state,
  constant,
  training,
  /// `start` as a number.
  size,
  iota,
  /// `start` rows with numbers of their own, counted from the batch's first if `step` is 1.
  uniform,
  normal,
  /// Its operand, which a Fusion can compute faster.
  fused,
  elementwise,
  reshape,
  permute,
  expand,
  slice,
  spread,
  concat,
  sum,
  max,
  cumsum,
  top,
  gather,
  scatter,
  /// The rows of a matrix at a list of indices, and its reverse.
  take,
  put,
  /// G×M×K times G×K×N.
  matmul
};

struct Op {
  Code code;
  /// Those of an element-wise operation have its rank.
  std::vector<int> operands = {};
  Extents shape = {};
  /// Which input, parameter, state, function, fusion or random table; or a constant's bits.
  Index number = 0;
  int axis = 0;
  Extent start = 0;
  Index step = 1;
  std::vector<int> axes = {};

  float constant() const;
  /// It only gives its operand's values other places.
  bool is_view() const {
    return code == Code::reshape || code == Code::permute || code == Code::expand;
  }
  bool is_random() const { return code == Code::uniform || code == Code::normal; }
  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is one that the compiler writes.
  auto operator<=>(const Op&) const = default;
};

/// A part of a formula for which there is a layer with a kernel of its own. Where that layer cannot
/// stand, and for export, the part's primitive operations serve.
struct Fusion {
  enum class Kind {
    /// Its operand is an index into `parameter`. It has no layer, but lets `route` be found.
    lookup,
    /// That of all its operand's values. It has no layer either, and lets a loss find those.
    mean,
    /// The last axis of its operand times `parameter`.
    project,
    /// The same, with the weights at the index of its second operand.
    route,
    attend,
    rope
  };

  Kind kind;
  std::vector<int> operands;
  int parameter = -1;
  /// The weights are inputs × outputs, and not the reverse.
  bool has_inputs_first = false;
  bool is_causal = false;
  double base = 0;
  /// The share of the attention's weights that training drops.
  double dropout = 0;
};

/// The operations of formulas. Each is held once, however often it is written.
class Graph {
 public:
  static constexpr int most_operations = 500'000;
  static constexpr int most_axes = 16;
  static constexpr double most_values = 1e12;

  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// The operation, or a simpler one with the same values. Throws InputError past the limits.
  Expression add(Op op);
  Expression constant(double value);
  Expression iota(const Extent& count) { return add({Code::iota, {}, {count}}); }
  Expression size(const Extent& count);
  Expression random(Code code, const Extents& shape);
  Expression fuse(const Expression& result, Fusion fusion);

  const Op& operator[](int id) const { return ops_[id]; }
  Expression at(int id) { return {*this, id}; }
  int count() const { return static_cast<int>(ops_.size()); }
  /// Null unless the operation is Code::fused.
  const Fusion* fusion(int id) const;
  /// What `id` is a view of, or itself.
  int base_of(int id) const;

  /// From now on, whatever reads `id` reads `other`.
  void replace(int id, int other);
  int current(int id) const;
  /// All that the roots are computed from, each after its operands. It goes no further at a leaf.
  std::vector<int> order(const std::vector<int>& roots,
                         const std::function<bool(int)>& is_leaf = {}) const;

  /// The largest value of each of Extent's unknowns. The rows count as 1.
  std::vector<Index> most{1};
  /// Keys the next random table. Each layer starts it from its name.
  std::uint64_t next_random = 0;
  /// What `progress` is: in a model a tensor, which this gives, and elsewhere a plain number.
  std::function<Expression()> progress_tensor;
  double progress = 1;

 private:
  std::optional<Expression> simplified(Op& op);
  std::optional<Expression> simplified_function(const Op& op);

  std::deque<Op> ops_;
  std::map<Op, int> ids_;
  std::deque<Fusion> fusions_;
  std::map<int, int> replacements_;
};

inline const Op& op_of(const Expression& tensor) { return tensor.graph()[tensor.id()]; }

/// Copies operations in `order` to another graph, and returns each one's copy. `change` may edit an
/// operation, whose operands are already the copies, or make it a leaf.
std::map<int, int> copy_operations(const Graph& from, const std::vector<int>& order, Graph& to,
                                   const std::function<void(int id, Op& op)>& change);

Extents broadcast_shape(const Extents& first, const Extents& second);
Extents with_extent(Extents shape, int axis, const Extent& extent);
/// 0, 1 and so on.
std::vector<int> all_axes(int rank);

/// The gradient of each of `wanted`, given that of each result. One that nothing depends on is 0.
std::vector<Expression> gradients(const std::vector<Expression>& results,
                                  const std::vector<Expression>& result_gradients,
                                  const std::vector<Expression>& wanted);

}  // namespace netkiln::formula
