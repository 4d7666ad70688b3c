#pragma once

#include <netkiln/precision.hpp>
#include <netkiln/random.hpp>

#include "formula/graph/graph.hpp"

namespace netkiln::formula {

/// What one run of a program works on.
struct Frame {
  /// The tensors that it reads and writes, by the numbers of its inputs and outputs.
  float* const* slots = nullptr;
  Random random = {};
  /// The place in the batch of the first row.
  Index first_row = 0;
  Precision precision = Precision::f32;
  /// The program sets these.
  float* room = nullptr;
  const float* constants = nullptr;
};

using Instruction = std::function<void(const Frame&)>;

/// Operations of fixed shapes, as a list of vector loops over one small piece of memory. A layer
/// runs it on block after block, so that what lies between its inputs and outputs stays in the
/// cache.
class Program {
 public:
  struct Output {
    Expression value;
    int slot;
    bool adds = false;
  };

  Program() = default;
  /// The graph's leaves are inputs, numbered by their slots. No output may overlap one. Throws
  /// InputError if a slice does not fit these shapes.
  explicit Program(const std::vector<Output>& outputs);

  /// Throws std::out_of_range at an index that its tensor does not have.
  void run(Frame frame) const;
  /// The floats of working memory, which each thread keeps for itself.
  Index room() const { return room_; }

 private:
  friend class Compiler;

  std::vector<Instruction> instructions_;
  std::vector<float> constants_;
  Index room_ = 0;
};

/// Memory that a thread keeps from one use to the next, and that starts on a cache line.
class ThreadRoom {
 public:
  float* reserve(Index floats);

 private:
  std::vector<float> floats_;
};

}  // namespace netkiln::formula
