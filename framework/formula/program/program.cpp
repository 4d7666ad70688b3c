#include "formula/program/program.hpp"

#include <algorithm>
#include <memory>
#include <netkiln/matmul.hpp>
#include <numeric>

#include "formula/program/axis_loops.hpp"
#include "formula/program/sweeps.hpp"

namespace netkiln::formula {
namespace {

constexpr Index floats_in_line = 16;

std::vector<Index> dims_of(const Op& op) {
  std::vector<Index> dims;
  for (const Extent& extent : op.shape) {
    dims.push_back(extent.fixed());
  }
  return dims;
}

/// Matrices that `matmul` can read as they lie.
bool suits_matmul(const View& view) {
  const auto lies_along = [&view](int axis, int other) {
    return (view.strides[axis] == 1 || view.dims[axis] == 1) &&
           (view.strides[other] >= view.dims[axis] || view.dims[other] == 1);
  };
  return lies_along(2, 1) || lies_along(1, 2);
}

/// The first of a view's matrices, without its place.
Matrix matrix_in(const View& view) {
  const Index rows = view.dims[1];
  const Index columns = view.dims[2];
  if (view.strides[2] == 1 || (columns == 1 && view.strides[1] != 1)) {
    return {nullptr, rows, columns, rows == 1 ? columns : view.strides[1], 1};
  }
  return {nullptr, rows, columns, 1, columns == 1 ? 1 : view.strides[2]};
}

Instruction matmul_instruction(const View& left, const View& right, const View& result, bool adds) {
  return [=, a = matrix_in(left), b = matrix_in(right), c = matrix_in(result)](const Frame& frame) {
    for (Index group = 0; group < result.dims[0]; ++group) {
      const auto placed = [&](Matrix matrix, const View& view) {
        matrix.data = view.start.in(frame) + group * view.strides[0];
        return matrix;
      };
      (adds ? matmul_add : matmul)(placed(a, left), placed(b, right), placed(c, result),
                                   frame.precision);
    }
  };
}

Instruction random_instruction(const Op& op, const View& result) {
  return
      [op, rows = op.start.fixed(), to = result.start, size = result.size()](const Frame& frame) {
        for (Index row = 0; row < rows; ++row) {
          const Random own = frame.random.fork(op.number).fork(frame.first_row * op.step + row);
          const std::span<float> values(to.in(frame) + row * (size / rows), size / rows);
          if (op.code == Code::uniform) {
            own.fill_uniform(0, values);
          } else {
            own.fill_normal(0, values);
          }
        }
      };
}

}  // namespace

/// Gives each operation its place in memory and its instruction. A piece of the room is used again
/// as soon as nothing reads it any more.
class Compiler {
 public:
  Compiler(Program& program, const std::vector<Program::Output>& outputs)
      : program_(program), graph_(outputs[0].value.graph()) {
    std::vector<int> roots;
    for (const Program::Output& output : outputs) {
      roots.push_back(output.value.id());
      ++readers_[roots.back()];
    }
    const std::vector<int> order = graph_.order(roots);
    for (const int id : order) {
      for (const int operand : graph_[id].operands) {
        ++readers_[operand];
      }
    }
    std::multimap<int, Program::Output> copied;
    for (const Program::Output& output : outputs) {
      if (!aim_at(output)) {
        copied.emplace(output.value.id(), output);
      }
    }
    for (const int id : order) {
      compile(id);
      for (auto [each, end] = copied.equal_range(id); each != end; ++each) {
        const View to = View::contiguous({each->second.slot}, views_[id].dims);
        emit(copy_instruction(views_[id], to, each->second.adds));
        finish_reading(id);
      }
    }
  }

 private:
  struct Piece {
    Index offset;
    Index size;
    int holders;
  };

  /// Lets the operation that computes an output write it in its place, if it can.
  bool aim_at(const Program::Output& output) {
    int id = output.value.id();
    bool has_one_reader = readers_[id] == 1;
    for (; graph_[id].code == Code::reshape; id = graph_[id].operands[0]) {
      has_one_reader = has_one_reader && readers_[graph_[id].operands[0]] == 1;
    }
    const Op& op = graph_[id];
    const bool computes = !op.operands.empty() && !op.is_view() && op.code != Code::slice;
    return (output.adds ? op.code == Code::matmul && has_one_reader : computes) &&
           targets_.emplace(id, output).second;
  }

  void emit(Instruction instruction) { program_.instructions_.push_back(std::move(instruction)); }

  /// It has no holder yet.
  View fresh(std::vector<Index> dims) {
    const Index size = Shape(dims).size();
    auto best = pieces_.end();
    for (auto piece = pieces_.begin(); piece != pieces_.end(); ++piece) {
      if (piece->holders == 0 && piece->size >= size &&
          (best == pieces_.end() || piece->size < best->size)) {
        best = piece;
      }
    }
    if (best == pieces_.end()) {
      // The spare line keeps pieces from the same places in the cache.
      const Index lines = (size + floats_in_line - 1) / floats_in_line + 1;
      best = pieces_.insert(best, {program_.room_, size, 0});
      program_.room_ = (Extent(lines) * floats_in_line + program_.room_).fixed();
    }
    return View::contiguous({Address::in_room, best->offset}, std::move(dims),
                            static_cast<int>(best - pieces_.begin()));
  }

  void hold(const View& view, int change) {
    if (view.piece >= 0) {
      pieces_[view.piece].holders += change;
    }
  }

  void finish_reading(int id) {
    if (--readers_[id] == 0) {
      hold(views_[id], -1);
    }
  }

  /// A contiguous copy, which is held until the operation at hand is compiled.
  View packed(const View& view) {
    if (view.is_contiguous()) {
      return view;
    }
    View copy = fresh(view.dims);
    emit(copy_instruction(view, copy));
    hold(temporaries_.emplace_back(copy), 1);
    return copy;
  }

  View constant(float value, std::vector<Index> dims) {
    program_.constants_.push_back(value);
    std::vector<Index> strides(dims.size());
    return {{Address::in_constants, std::ssize(program_.constants_) - 1},
            std::move(dims),
            std::move(strides)};
  }

  View place_of(int id) {
    const auto target = targets_.find(id);
    return target == targets_.end() ? fresh(dims_of(graph_[id]))
                                    : View::contiguous({target->second.slot}, dims_of(graph_[id]));
  }

  void compile(int id) {
    const Op& op = graph_[id];
    std::vector<View> operands;
    operands.reserve(op.operands.size());
    for (const int operand : op.operands) {
      operands.push_back(views_[operand]);
    }
    hold(views_[id] = compiled(id, op, std::move(operands)), 1);
    for (const int operand : op.operands) {
      finish_reading(operand);
    }
    for (const View& temporary : std::exchange(temporaries_, {})) {
      hold(temporary, -1);
    }
  }

  View compiled(int id, const Op& op, std::vector<View> x) {
    const std::vector<Index> dims = dims_of(op);
    switch (op.code) {
      case Code::input:
        return View::contiguous({static_cast<int>(op.number)}, dims);
      case Code::constant:
        return constant(op.constant(), dims);
      case Code::reshape: {
        const std::optional<View> view = x[0].reshaped(dims);
        if (view) {
          return *view;
        }
        const View copy = packed(x[0]);
        return View::contiguous(copy.start, dims, copy.piece);
      }
      case Code::permute:
        return x[0].permuted(op.axes);
      case Code::expand:
        return x[0].expanded(dims);
      case Code::slice:
        return x[0].sliced(op.axis, op.start.fixed(), dims[op.axis], op.step);
      case Code::elementwise:
        return compiled_function(id, op, std::move(x));
      default:
        break;
    }
    const bool copies = op.code == Code::spread || op.code == Code::concat;
    for (View& operand : x) {
      operand =
          copies || (op.code == Code::matmul && suits_matmul(operand)) ? operand : packed(operand);
    }
    View result = place_of(id);
    if (copies) {
      copy_parts(op, x, result);
    } else if (op.code == Code::matmul) {
      emit(matmul_instruction(x[0], x[1], result, targets_.contains(id) && targets_.at(id).adds));
    } else if (op.is_random()) {
      emit(random_instruction(op, result));
    } else if (op.code == Code::iota) {
      emit([to = result.start, size = result.size()](const Frame& frame) {
        std::iota(to.in(frame), to.in(frame) + size, Index{0});
      });
    } else {
      emit(axis_instruction(op, result, x));
    }
    return result;
  }

  void copy_parts(const Op& op, const std::vector<View>& parts, const View& result) {
    if (op.code == Code::spread) {
      emit(copy_instruction(constant(0, result.dims), result));
    }
    Index start = op.start.fixed();
    for (const View& part : parts) {
      emit(copy_instruction(part, result.sliced(op.axis, start, part.dims[op.axis], op.step)));
      start += part.dims[op.axis];
    }
  }

  View compiled_function(int id, const Op& op, std::vector<View> x) {
    const Elementwise& function = elementwise_at(op.number);
    const View plain = View::contiguous({}, dims_of(op));
    if (function.name == "detach" && !targets_.contains(id)) {
      return x[0];
    }
    for (View& operand : x) {
      operand = operand.expanded(plain.dims);
    }
    for (int unfit = 0; (unfit = unfit_operand(function, plain, x)) >= 0;) {
      x[unfit] = packed(x[unfit]);
    }
    std::optional<View> result;
    for (std::size_t i = 0; i < x.size() && !targets_.contains(id); ++i) {
      const int operand = op.operands[i];
      const bool ends_here = x[i].piece >= 0 && pieces_[x[i].piece].holders == 1 &&
                             readers_[operand] == std::ranges::count(op.operands, operand);
      result = ends_here && x[i].is_contiguous() ? x[i] : result;
    }
    View placed = result ? *result : place_of(id);
    emit(sweep_instruction(function, placed, x));
    return placed;
  }

  Program& program_;
  const Graph& graph_;
  std::map<int, int> readers_;
  std::map<int, View> views_;
  std::map<int, Program::Output> targets_;
  std::vector<Piece> pieces_;
  std::vector<View> temporaries_;
};

Program::Program(const std::vector<Output>& outputs) {
  if (!outputs.empty()) {
    const Compiler compiler(*this, outputs);
  }
}

void Program::run(Frame frame) const {
  thread_local ThreadRoom own;
  frame.room = own.reserve(room_);
  frame.constants = constants_.data();
  for (const Instruction& instruction : instructions_) {
    instruction(frame);
  }
}

float* ThreadRoom::reserve(Index floats) {
  if (std::ssize(floats_) < floats + floats_in_line) {
    floats_ = {};
    floats_.resize(floats + floats_in_line);
  }
  void* start = floats_.data();
  std::size_t bytes = floats_.size() * sizeof(float);
  return static_cast<float*>(std::align(floats_in_line * sizeof(float), 0, start, bytes));
}

}  // namespace netkiln::formula
