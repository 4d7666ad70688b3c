#include <fcntl.h>

#include <algorithm>

#include "predict/answer_writer.hpp"
#include "predict/npy_header.hpp"
#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

/// The header has the count of rows, so the values wait in a file until that is known.
class NpyWriter : public AnswerWriter {
 public:
  explicit NpyWriter(const AnswerTable& table)
      : parts_(table.parts()),
        is_wide_(
            std::ranges::any_of(parts_, [](const AnswerPart& part) { return part.detail > 0; })) {}

  bool wrote(std::string_view start) const override { return start.starts_with(npy_start); }

  void add(const NewSplit& /*rows*/, Index /*first*/, Index count, const Sink& /*write*/) override {
    is_wide_ ? save<double>(count) : save<float>(count);
    rows_ += count;
  }

  void finish(const Sink& write) override {
    Shape flat{0};
    for (const AnswerPart& part : parts_) {
      flat.dims[0] += part.shape.size();
    }
    write(npy_header(rows_, parts_.size() == 1 ? parts_[0].shape : flat, is_wide_ ? 8 : 4));
    read_pieces(folder_.path() / "values", write);
  }

 private:
  template <class T>
  void save(Index count) {
    std::vector<T> values;
    for (Index row = 0; row < count; ++row) {
      for (const AnswerPart& part : parts_) {
        const Index width = part.shape.size();
        values.insert(values.end(), part.numbers.begin() + row * width,
                      part.numbers.begin() + (row + 1) * width);
      }
    }
    values_.write({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }

  const std::vector<AnswerPart>& parts_;
  bool is_wide_;
  TemporaryFolder folder_;
  OutputFile values_{folder_.path() / "values", O_CREAT};
  Index rows_ = 0;
};

}  // namespace

std::unique_ptr<AnswerWriter> npy_writer(const AnswerTable& table) {
  return std::make_unique<NpyWriter>(table);
}

}  // namespace netkiln
