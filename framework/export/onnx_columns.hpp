#pragma once

#include "data/encoding.hpp"
#include "export/onnx_graph.hpp"

namespace netkiln {

/// Says that a file is to take a table's columns as they are, and encode them itself.
struct RawColumns {
  /// The dataset's, which say what is missing.
  Value options;
};

RawColumns raw_columns_of(const Choice<Dataset>& dataset);

/// Throws InputError unless `export_columns` can encode these inputs, or they are pictures beside
/// such inputs.
void require_raw_form(const Encoding& encoding, const std::vector<bool>& needed);

/// Gives the graph an input for each column, and returns their encoded row. Far values are not yet
/// held within their bounds.
std::string export_columns(OnnxGraph& graph, const InputEncoding& input, const RawColumns& raw);

}  // namespace netkiln
