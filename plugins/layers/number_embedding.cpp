#include <algorithm>
#include <cmath>
#include <netkiln/layer.hpp>
#include <netkiln/matmul.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/portable.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

/// Each number's values are a linear map of its features: the number, softly limited; its bins,
/// each less what it would be on average; and its waves.
struct NumberEmbeddingLayer : Layer {
  Index size = 8;
  Index waves = 0;
  float limit = 3;
  Choice<Initializer> weight_init{"fan_in_uniform"};
  Choice<Initializer> frequency_init{"normal"};

  static void describe(Spec<NumberEmbeddingLayer>& spec) {
    using Self = NumberEmbeddingLayer;
    spec.summary(
        "Turns each number into learned values, from the number, its `bins` and its waves. A "
        "table's other values, such as its categories, follow them unchanged.");
    spec.option("size", &Self::size, "The values for each number.").at_least(1).at_most(4096);
    spec.option("waves", &Self::waves, "Sines of each number, with learned frequency and phase.")
        .at_least(0)
        .at_most(4096);
    spec.option("limit", &Self::limit, "A number x counts as x / √(1 + (x / limit)²).").above(0);
    spec.option("weight_init", &Self::weight_init, "Initial values of the weights and the bias.");
    spec.option("frequency_init", &Self::frequency_init,
                "Initial frequencies and phases of the waves, in radians.");
  }

  bool flattens_input() const override { return true; }

  Shape setup(LayerSetup& setup) override {
    const Index width = setup.input().size();
    numbers_ = setup.numbers.value_or(std::vector<TableNumber>());
    for (Index i = 0; i < width && !setup.numbers; ++i) {
      numbers_.push_back({i});
    }
    others_.clear();
    Index features = 0;
    Index next = 0;
    for (const TableNumber& number : numbers_) {
      for (; next < number.first; ++next) {
        others_.push_back(next);
      }
      next += 1 + number.bins;
      features += feature_count(number);
      setup.scratch_per_row = std::max(setup.scratch_per_row, feature_count(number) + 1 + waves);
    }
    for (; next < width; ++next) {
      others_.push_back(next);
    }
    const Index count = std::ssize(numbers_);
    if (count > 0) {
      setup.parameters.push_back({"weight", {features, size}, weight_init, 0, size, size});
      setup.parameters.push_back({"bias", {count, size}, weight_init, 0, size, size});
    }
    if (count > 0 && waves > 0) {
      setup.parameters.push_back({"frequency", {count, waves}, frequency_init});
      setup.parameters.push_back({"phase", {count, waves}, frequency_init});
    }
    setup.flops = 2 * static_cast<double>(features) * static_cast<double>(size);
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return {count * size + std::ssize(others_)};
  }

  void forward(const Pass& pass) const override {
    for (Index n = 0, first = 0; n < std::ssize(numbers_); first += feature_count(numbers_[n++])) {
      const Matrix features = make_features(pass, n);
      matmul_bias(features,
                  matrix(pass.parameters[0].subspan(first * size), features.columns, size),
                  pass.parameters[1].subspan(n * size, size),
                  matrix(pass.output).column_range(n * size, size));
    }
    for (Index row = 0; row < pass.rows; ++row) {
      std::ranges::transform(others_, pass.output.row(row).last(others_.size()).begin(),
                             [x = &pass.input()(row, 0)](Index at) { return x[at]; });
    }
  }

  void backward(const Pass& pass) const override {
    const bool learns = !pass.parameter_gradients.empty();
    const Tensor dx = pass.input_gradient();
    for (Index n = 0, first = 0; n < std::ssize(numbers_); first += feature_count(numbers_[n++])) {
      const Matrix features = make_features(pass, n);
      const ConstMatrix dy = matrix(pass.output_gradient).column_range(n * size, size);
      if (learns) {
        matmul_add(
            features.transposed(), dy,
            matrix(pass.parameter_gradients[0].subspan(first * size), features.columns, size));
        add_rows(dy, pass.parameter_gradients[1].subspan(n * size, size));
      }
      // The features' gradient takes their place; a table itself needs none but its waves'.
      const Index skipped = dx.empty() ? features.columns - waves : 0;
      const Index wanted = features.columns - skipped;
      matmul(
          dy,
          matrix(pass.parameters[0].subspan((first + skipped) * size), wanted, size).transposed(),
          features.column_range(skipped, wanted));
      if (waves > 0) {
        backward_waves(pass, n, features);
      }
      if (!dx.empty()) {
        backward_number(pass, numbers_[n], features);
      }
    }
    for (Index row = 0; row < pass.rows && !dx.empty(); ++row) {
      const auto dy = pass.output_gradient.row(row).last(others_.size());
      for (std::size_t i = 0; i < others_.size(); ++i) {
        dx(row, others_[i]) = dy[i];
      }
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::string rows = node.add("Flatten", {node.input()});
    std::vector<std::string> parts;
    for (Index n = 0, first = 0; n < std::ssize(numbers_); first += feature_count(numbers_[n++])) {
      const std::string weights =
          cut(node, node.parameter(0), 0, first, feature_count(numbers_[n]));
      parts.push_back(node.add("Gemm", {export_features(node, rows, n), weights,
                                        cut(node, node.parameter(1), 0, n, 1)}));
    }
    if (!others_.empty()) {
      parts.push_back(node.add("Gather", {rows, node.integers(others_)}, {{"axis", Index{1}}}));
    }
    node.add("Concat", parts, {{"axis", Index{1}}});
    return true;
  }

 private:
  Index feature_count(const TableNumber& number) const { return 1 + number.bins + waves; }
  /// So that the bins, or the waves, together weigh the same however many there are.
  static float share(Index count) {
    return 1 / std::sqrt(static_cast<float>(std::max<Index>(count, 1)));
  }
  /// Of a bin's value, where each bin holds as many rows.
  static float usual_value(Index bin, Index bins) {
    return 1 - (static_cast<float>(static_cast<int>(bin)) + 0.5F) / static_cast<float>(bins);
  }
  float shrinking(float x) const { return 1 / std::sqrt(1 + x / limit * (x / limit)); }

  // The scratch holds the limited numbers, then their waves' angles, and then the features.
  static std::span<float> limited(const Pass& pass) { return pass.scratch.first(pass.rows); }
  std::span<float> angles(const Pass& pass) const {
    return pass.scratch.subspan(pass.rows, pass.rows * waves);
  }

  void set_angles(const Pass& pass, Index n) const {
    for (Index row = 0; row < pass.rows; ++row) {
      for_each_index(waves, [x = limited(pass)[row], frequency = &pass.parameters[2][n * waves],
                             phase = &pass.parameters[3][n * waves],
                             angle = &angles(pass)[row * waves]](Index i) {
        angle[i] = frequency[i] * x + phase[i];
      });
    }
  }

  Matrix make_features(const Pass& pass, Index n) const {
    const Index bins = numbers_[n].bins;
    const Tensor features{&pass.scratch[pass.rows * (1 + waves)], pass.rows,
                          feature_count(numbers_[n])};
    const float bin_share = share(bins);
    for (Index row = 0; row < pass.rows; ++row) {
      const float* x = &pass.input()(row, numbers_[n].first);
      float* to = &features(row, 0);
      to[0] = limited(pass)[row] = x[0] * shrinking(x[0]);
      for_each_index(bins,
                     [=](Index i) { to[1 + i] = (x[1 + i] - usual_value(i, bins)) * bin_share; });
    }
    if (waves > 0) {
      set_angles(pass, n);
      const std::span<float> sines = angles(pass);
      for_each_index(std::ssize(sines), [sines, scale = share(waves)](Index i) {
        sines[i] = portable::sin(sines[i]) * scale;
      });
      for (Index row = 0; row < pass.rows; ++row) {
        std::copy_n(&sines[row * waves], waves, &features(row, 1 + bins));
      }
    }
    return matrix(features);
  }

  /// Adds the waves' part to the limited number's gradient, which is the first of the features'.
  void backward_waves(const Pass& pass, Index n, Matrix gradient) const {
    set_angles(pass, n);
    const std::span<float> slopes = angles(pass);
    for_each_index(std::ssize(slopes), [slopes, scale = share(waves)](Index i) {
      slopes[i] = portable::cos(slopes[i]) * scale;
    });
    for (Index row = 0; row < pass.rows; ++row) {
      for_each_index(waves, [slope = &slopes[row * waves],
                             wave = gradient.data + (row + 1) * gradient.columns - waves](Index i) {
        slope[i] *= wave[i];
      });
    }
    const ConstMatrix by_angle = matrix(slopes, pass.rows, waves);
    if (!pass.parameter_gradients.empty()) {
      matmul_add(matrix(limited(pass), 1, pass.rows), by_angle,
                 matrix(pass.parameter_gradients[2].subspan(n * waves), 1, waves));
      add_rows(by_angle, pass.parameter_gradients[3].subspan(n * waves, waves));
    }
    if (!pass.input_gradient().empty()) {
      matmul_add(by_angle, matrix(pass.parameters[2].subspan(n * waves), waves, 1),
                 gradient.column_range(0, 1));
    }
  }

  void backward_number(const Pass& pass, const TableNumber& number, ConstMatrix gradient) const {
    for (Index row = 0; row < pass.rows; ++row) {
      const float* from = gradient.data + row * gradient.columns;
      float* dx = &pass.input_gradient()(row, number.first);
      const float factor = shrinking(pass.input()(row, number.first));
      dx[0] = from[0] * factor * factor * factor;
      for (Index i = 1; i <= number.bins; ++i) {
        dx[i] = from[i] * share(number.bins);
      }
    }
  }

  static std::string cut(OnnxNode& node, const std::string& tensor, Index axis, Index first,
                         Index count) {
    return node.add("Slice", {tensor, node.integers({first}), node.integers({first + count}),
                              node.integers({axis})});
  }

  std::string export_features(OnnxNode& node, const std::string& rows, Index n) const {
    const auto [first, bins] = numbers_[n];
    const std::string x = cut(node, rows, 1, first, 1);
    const std::string ratio = node.add("Div", {x, node.scalar(limit)});
    const std::string sum = node.add("Add", {node.add("Mul", {ratio, ratio}), node.scalar(1)});
    std::vector features{node.add("Div", {x, node.add("Sqrt", {sum})})};
    if (bins > 0) {
      std::vector<float> usual(bins);
      for (Index bin = 0; bin < bins; ++bin) {
        usual[bin] = usual_value(bin, bins);
      }
      const std::string centred =
          node.add("Sub", {cut(node, rows, 1, first + 1, bins), node.constant({bins}, usual)});
      features.push_back(node.add("Mul", {centred, node.scalar(share(bins))}));
    }
    if (waves > 0) {
      const std::string angle =
          node.add("Gemm", {features[0], cut(node, node.parameter(2), 0, n, 1),
                            cut(node, node.parameter(3), 0, n, 1)});
      features.push_back(node.add("Mul", {node.add("Sin", {angle}), node.scalar(share(waves))}));
    }
    return node.add("Concat", features, {{"axis", Index{1}}});
  }

  std::vector<TableNumber> numbers_;
  /// The positions of the values that pass unchanged.
  std::vector<Index> others_;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_number_embedding, registry) {
  registry.add<netkiln::NumberEmbeddingLayer>("number_embedding");
}
