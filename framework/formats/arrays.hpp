#pragma once

#include <memory>
#include <netkiln/formats.hpp>

#include "formats/array_header.hpp"

namespace netkiln {

/// One NPY or IDX array, which is read as a column, whole or some rows at a time.
class ArrayReader {
 public:
  struct Reading {
    /// Its name, role and field.
    Column column;
    /// 64-bit numbers stay so. Bytes always stay bytes.
    bool keeps_digits = false;
    bool allows_missing = false;
  };

  ArrayReader(std::unique_ptr<ByteStream> stream, Reading reading);

  const std::string& name() const { return stream_->name(); }
  const ArrayHeader& header() const { return header_; }
  Column next(Index rows);

 private:
  /// No cells, unless the file has the values just as they are wanted.
  template <class T>
  Cells map_values(Index rows);
  template <class T>
  Cells read_values(Index rows, const std::function<void(const char*, std::span<T>)>& convert);

  std::unique_ptr<ByteStream> stream_;
  Reading reading_;
  ArrayHeader header_;
  Shape row_shape_;
  Index rows_read_ = 0;
};

/// The arrays as the columns of one set, which for new rows may be handed over in pieces.
RawRows read_array_set(std::vector<ArrayReader> arrays, const NewRows* new_rows = nullptr);

/// Turns channels × height × width rows into height × width × channels.
void move_channels_last(Column& column, Index rows);
void move_targets_channels_last(RawRows& rows);

}  // namespace netkiln
