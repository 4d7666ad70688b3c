#include "support/safetensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <netkiln/error.hpp>
#include <utility>

#include "support/descriptor.hpp"
#include "support/digest.hpp"
#include "support/element_types.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/safetensors_layout.hpp"

namespace netkiln {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr std::size_t length_bytes = sizeof(std::uint64_t);
constexpr std::uint64_t longest_header = 100'000'000;
constexpr std::string_view metadata_key = "__metadata__";

using Stretch = std::pair<std::uint64_t, std::uint64_t>;

std::vector<Index> whole_numbers(const nlohmann::json& list, const std::string& what) {
  const auto whole = [](const nlohmann::json& item) {
    return item.is_number_unsigned() && item.get<Index>() >= 0;
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), whole)) {
    throw std::invalid_argument(what + " is not a list of whole numbers");
  }
  return list.get<std::vector<Index>>();
}

Stretch stretch_of(const std::string& name, const nlohmann::json& entry) {
  const auto offsets = whole_numbers(entry.at("data_offsets"), "the place of '" + name + "'");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    throw std::invalid_argument("the place of '" + name + "' is not a start and an end");
  }
  return {offsets[0], offsets[1]};
}

void require_tiling(std::vector<Stretch> stretches, std::uint64_t size) {
  std::sort(stretches.begin(), stretches.end());
  std::uint64_t end = 0;
  for (const Stretch& stretch : stretches) {
    if (stretch.first != end) {
      throw std::invalid_argument("its tensors overlap or leave a gap");
    }
    end = stretch.second;
  }
  if (end != size) {
    throw std::invalid_argument(fmt::format("it {}: its tensors take {} bytes, and it has {}",
                                            end > size ? "is cut short" : "is too long", end,
                                            size));
  }
}

TensorBytes locate_tensor(const std::string& name, const nlohmann::json& entry,
                          std::string_view buffer) {
  const auto type_name = entry.at("dtype").get<std::string>();
  const ElementType* type = find_element_type(type_name);
  if (type == nullptr) {
    throw std::invalid_argument(fmt::format("'{}' has the unknown type {}", name, type_name));
  }
  TensorBytes tensor{
      type_name, Shape(whole_numbers(entry.at("shape"), "the shape of '" + name + "'")), {}};
  const auto [begin, end] = stretch_of(name, entry);
  const auto count = static_cast<std::uint64_t>(tensor.shape.size());
  if ((end - begin) % type->bytes != 0 || (end - begin) / type->bytes != count) {
    throw std::invalid_argument(fmt::format("'{}' has {} bytes, which is not {} values of {}", name,
                                            end - begin, tensor.shape.text(), type_name));
  }
  tensor.bytes = buffer.substr(begin, end - begin);
  return tensor;
}

TensorIndex index_tensor_file(std::string_view bytes) {
  std::uint64_t length = 0;
  if (bytes.size() <= length_bytes) {
    throw std::invalid_argument(bytes.empty() ? "it is empty" : "it is cut short");
  }
  if (bytes[length_bytes] != '{') {
    throw std::invalid_argument(bytes.starts_with("PK")
                                    ? "it is a zip file, such as torch.save writes"
                                    : "it does not begin with that format's header");
  }
  std::memcpy(&length, bytes.data(), length_bytes);
  if (length > std::min<std::uint64_t>(longest_header, bytes.size() - length_bytes)) {
    throw std::invalid_argument("it is cut short, or its header's length is wrong");
  }
  auto header = parse_json<nlohmann::json>(bytes.substr(length_bytes, length));
  const std::string_view buffer = bytes.substr(length_bytes + length);

  TensorIndex file;
  if (const auto found = header.find(metadata_key); found != header.end()) {
    if (!found->is_null()) {
      found->get_to(file.metadata);
    }
    header.erase(found);
  }
  std::vector<Stretch> stretches;
  for (const auto& entry : header.items()) {
    stretches.push_back(stretch_of(entry.key(), entry.value()));
  }
  require_tiling(std::move(stretches), buffer.size());
  for (const auto& entry : header.items()) {
    file.tensors[entry.key()] = locate_tensor(entry.key(), entry.value(), buffer);
  }
  return file;
}

}  // namespace

SafetensorsLayout::SafetensorsLayout(std::span<const NamedTensor> tensors,
                                     const std::map<std::string, std::string>& metadata,
                                     const std::map<std::string, std::vector<double>>& lists) {
  auto entries = nlohmann::json::object();
  if (!metadata.empty()) {
    entries[metadata_key] = metadata;
  }
  std::size_t end = 0;
  const auto add = [&](const std::string& name, const char* type, const Shape& shape,
                       std::span<const std::byte> block) {
    if (entries.contains(name)) {
      throw std::logic_error("two tensors are named '" + name + "'");
    }
    entries[name] = {
        {"dtype", type}, {"shape", shape.dims}, {"data_offsets", {end, end + block.size()}}};
    end += block.size();
    blocks.emplace_back(reinterpret_cast<const char*>(block.data()), block.size());
  };
  for (const auto& [name, list] : lists) {
    add(name, "F64", {static_cast<Index>(list.size())}, std::as_bytes(std::span(list)));
  }
  for (const NamedTensor& tensor : tensors) {
    add(tensor.name, "F32", tensor.shape, std::as_bytes(tensor.values));
  }
  std::string text = entries.dump();
  // Padding aligns the values for readers that map the file.
  text.append((length_bytes - text.size() % length_bytes) % length_bytes, ' ');
  const std::uint64_t length = text.size();
  header.append(reinterpret_cast<const char*>(&length), length_bytes).append(text);
}

std::string SafetensorsLayout::sha256() const {
  Sha256Digest digest;
  digest.add(header);
  for (const std::string_view block : blocks) {
    digest.add(block);
  }
  return digest.text();
}

void SafetensorsLayout::write(const std::filesystem::path& path) const {
  replace_file(path, [this](OutputFile& file) {
    // Small tensors are gathered, as each write is a call of the system.
    constexpr std::size_t most_gathered = 1 << 20;
    std::string gathered = header;
    for (const std::string_view block : blocks) {
      if (gathered.size() + block.size() <= most_gathered) {
        gathered += block;
        continue;
      }
      file.write(std::exchange(gathered, {}));
      file.write(block);
    }
    file.write(gathered);
  });
}

std::string encode_safetensors(std::span<const NamedTensor> tensors,
                               const std::map<std::string, std::string>& metadata,
                               const std::map<std::string, std::vector<double>>& lists) {
  const SafetensorsLayout layout(tensors, metadata, lists);
  std::string bytes = layout.header;
  for (const std::string_view block : layout.blocks) {
    bytes += block;
  }
  return bytes;
}

TensorIndex index_safetensors(std::string_view bytes, const std::filesystem::path& path) {
  std::string cause;
  try {
    return index_tensor_file(bytes);
  } catch (const std::invalid_argument& error) {
    cause = error.what();
  } catch (const nlohmann::json::exception& error) {
    cause = "its header is wrong: " + json_cause(error);
  }
  throw InputError(fmt::format("cannot read '{}' as safetensors: {}", path.string(), cause),
                   "copy the file again, or save it with safetensors' save_file");
}

TensorFile decode_safetensors(std::string_view bytes, const std::filesystem::path& path) {
  TensorIndex index = index_safetensors(bytes, path);
  TensorFile file{{}, std::move(index.metadata)};
  for (const auto& [name, stored] : index.tensors) {
    StoredTensor& tensor = file.tensors[name];
    tensor.shape = stored.shape;
    tensor.values.resize(stored.shape.size());
    find_element_type(stored.type)->widen(stored.bytes.data(), tensor.values);
    if (stored.type == "F64" && !stored.bytes.empty()) {
      tensor.exact.resize(tensor.values.size());
      std::memcpy(tensor.exact.data(), stored.bytes.data(), stored.bytes.size());
    }
  }
  return file;
}

TensorFile read_safetensors(const std::filesystem::path& path) {
  return decode_safetensors(read_file(path), path);
}

}  // namespace netkiln
