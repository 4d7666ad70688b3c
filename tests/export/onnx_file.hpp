#pragma once

#include <map>
#include <netkiln/shape.hpp>
#include <string>
#include <vector>

namespace netkiln::test {

/// What ONNX's own library reads in a file.
struct OnnxFile {
  Index opset = 0;
  /// Without the batch axis. The output's is inferred from the operators, not as declared.
  Shape input;
  Shape output;
  std::vector<std::string> operators;
  std::map<std::string, std::vector<float>> constants;
  std::map<std::string, std::string> metadata;
};

/// Throws unless the file passes the checker, its shapes agree, and its batch axis is free.
OnnxFile read_onnx(const std::string& bytes);

}  // namespace netkiln::test
