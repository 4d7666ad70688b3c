#include "config/yaml_reader.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "config/tree.hpp"
#include "config/yaml.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

/// Moves the entries under `<<` into the map, unless it has them. Earlier maps win.
void resolve_merge_key(Value& map) {
  Value* entry = map.find("<<");
  Value merged = std::move(*entry);
  map.items.erase(map.items.begin() + (entry - map.items.data()));
  for (Value& base : as_list(std::move(merged))) {
    if (!base.is_map()) {
      throw InputError("'<<' merges maps, and this is not one", "write <<: *name", base.place);
    }
    for (Value& item : base.items) {
      if (map.find(item.key) == nullptr && std::ssize(map.items) <= limits::keys) {
        map.items.push_back(std::move(item));
      }
    }
  }
}

void check_key_count(const Value& map) {
  if (std::ssize(map.items) > limits::keys) {
    throw InputError(fmt::format("this map has more than the limit of {} keys", limits::keys),
                     "keep data in a file of its own", map.place);
  }
}

/// Builds the tree from parser events, since YAML::Node hides repeated keys and keeps no lengths.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(SourcePointer source, std::size_t offset, TreeSize& used, Problems& problems)
      : source_(std::move(source)), offset_(offset), used_(&used), problems_(&problems) {}

  Value finish() { return documents_.empty() ? Value{} : std::move(documents_.front()); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    const std::string_view rest = text_at(mark);
    const bool is_marked = rest.starts_with("---");
    if (documents_.empty() || (is_marked && rest.find_first_not_of('\n', 3) == rest.npos)) {
      return;
    }
    if (is_marked) {
      throw InputError("a second YAML document starts here", "keep one experiment in a file",
                       place(mark, 3));
    }
    throw InputError("this is outside the YAML document that ends before it",
                     "remove the first line's indentation or a stray comma, or quote the text",
                     place(mark, 1));
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::string_view rest = text_at(mark);
    const bool is_word =
        rest.starts_with("null") || rest.starts_with("Null") || rest.starts_with("NULL");
    const std::size_t length = is_word ? 4 : (rest.starts_with('~') ? 1 : 0);
    Value value{.place = place(mark, length)};
    if (length > 0 && expects_key()) {
      value = {.kind = Value::Kind::plain,
               .text = std::string(rest.substr(0, length)),
               .place = value.place};
    }
    charge({1, 0, 0}, value.place);
    add(std::move(value), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw InputError("this alias is inside the value that it names", "remove it", place(mark, 1));
    }
    charge(TreeSize::of(found->second), place(mark, 1));
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    check_tag(mark, tag);
    const std::size_t start = after_anchor(mark);
    const std::size_t at = offset_ + mark.pos + start;
    const bool is_quoted =
        at < source_->text.size() && (source_->text[at] == '"' || source_->text[at] == '\'');
    Value value{
        .kind = tag == "!" || tag.ends_with(":str") ? Value::Kind::text : Value::Kind::plain,
        .text = text,
        .place = place(mark, start + (is_quoted ? quoted_length(source_, at) : text.size()))};
    if (!is_utf8(text)) {
      throw InputError("this text is not UTF-8", "save the file as UTF-8", value.place);
    }
    const bool is_formula = text.starts_with("$(") || (!open_.empty() && open_.back().key &&
                                                       open_.back().key->text == "forward");
    if (is_formula && value.kind == Value::Kind::plain &&
        std::ranges::count(text, '(') > std::ranges::count(text, ')') &&
        text_at(mark).substr(std::min(text.size(), text_at(mark).size())).starts_with(',')) {
      throw InputError("YAML ends this formula at its first comma",
                       "inside {} or [], put quotes around a formula that has a comma or a bracket",
                       value.place);
    }
    charge({expects_key() ? 0 : 1, std::ssize(text), 0}, value.place);
    add(std::move(value), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::list, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Value value;
    YAML::anchor_t anchor;
    std::optional<Value> key = {};
    bool has_merge_key = false;
  };

  std::string_view text_at(const YAML::Mark& mark) const {
    return std::string_view(source_->text)
        .substr(std::min(offset_ + mark.pos, source_->text.size()));
  }

  /// A value's mark is on its anchor, if it has one.
  std::size_t after_anchor(const YAML::Mark& mark) const {
    const std::string_view rest = text_at(mark);
    const auto end = rest.starts_with('&') ? rest.find_first_not_of(' ', rest.find(' ')) : 0;
    return std::min(end, rest.size());
  }

  Place place(const YAML::Mark& mark, std::size_t length) const {
    const int shift = mark.line == 0 ? static_cast<int>(offset_) : 0;
    return {source_, mark.line + 1, mark.column + shift + 1, static_cast<int>(length)};
  }

  bool expects_key() const {
    return !open_.empty() && open_.back().value.is_map() && !open_.back().key;
  }

  void charge(TreeSize size, const Place& where) {
    size.depth += std::ssize(open_);
    used_->add(size, where);
  }

  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    for (const char* known : {"str", "int", "float", "bool", "seq", "map"}) {
      if (tag.size() < 2 || tag == std::string("tag:yaml.org,2002:") + known) {
        return;
      }
    }
    throw InputError("an experiment has no use for the YAML tag '" + tag + "'",
                     "remove it; 'extends' brings in another file", place(mark, 1));
  }

  void open(Value::Kind kind, const YAML::Mark& mark, const std::string& tag,
            YAML::anchor_t anchor) {
    check_tag(mark, tag);
    charge({1, 0, 0}, place(mark, 1));
    open_.push_back({{.kind = kind, .place = place(mark, 1)}, anchor});
  }

  void close() {
    Open last = std::move(open_.back());
    open_.pop_back();
    if (last.has_merge_key) {
      resolve_merge_key(last.value);
      check_key_count(last.value);
    }
    add(std::move(last.value), last.anchor);
  }

  void add(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(TreeSize::of(value), value.place);
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      documents_.push_back(std::move(value));
    } else if (open_.back().value.is_list()) {
      open_.back().value.items.push_back(std::move(value));
    } else if (open_.back().key) {
      add_entry(open_.back(), std::move(value));
    } else if (value.is_scalar()) {
      open_.back().key = std::move(value);
    } else {
      throw InputError("a key must be a word", "write key: value", value.place);
    }
  }

  void add_entry(Open& map, Value value) {
    value.key = std::move(map.key->text);
    map.has_merge_key |= value.key == "<<" && map.key->kind == Value::Kind::plain;
    value.key_place = map.key->place;
    map.key.reset();
    if (value.is_null() && value.place.length == 0) {
      value.place = value.key_place;
      value.place.length = 0;
    }
    if (const Value* first = map.value.find(value.key); first == nullptr) {
      map.value.items.push_back(std::move(value));
      check_key_count(map.value);
    } else {
      problems_->add_repeat("the key '" + value.key + "' is repeated", "keep one", value.key_place,
                            first->key_place);
    }
  }

  SourcePointer source_;
  std::size_t offset_;
  TreeSize* used_;
  Problems* problems_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::vector<Value> documents_;
};

}  // namespace

Value parse_document(const SourcePointer& source, std::size_t offset, TreeSize& used,
                     Problems& problems) {
  if (std::ssize(source->text) > limits::bytes) {
    throw too_large({source});
  }
  std::istringstream stream(source->text.substr(offset));
  TreeBuilder builder(source, offset, used, problems);
  try {
    YAML::Parser parser(stream);
    // The second call only lets the builder refuse what follows the first document.
    if (parser.HandleNextDocument(builder)) {
      parser.HandleNextDocument(builder);
    }
  } catch (const YAML::Exception& error) {
    throw syntax_error(source, offset + std::max(error.mark.pos, 0), error.msg);
  }
  return builder.finish();
}

Source read_source(const std::filesystem::path& file) {
  std::error_code unreadable;
  if (std::filesystem::file_size(file, unreadable) > std::uintmax_t{limits::bytes} && !unreadable) {
    throw too_large({std::make_shared<const Source>(Source{file.string(), "", ""})});
  }
  std::string text = read_file(file);
  const auto folder = std::filesystem::canonical(std::filesystem::absolute(file).parent_path());
  return {file.string(), std::move(text), folder.string()};
}

Value parse_yaml(Source source) {
  TreeSize used;
  Problems problems;
  Value tree = parse_document(clean_source(std::move(source)), 0, used, problems);
  problems.throw_any();
  return tree;
}

Value read_yaml(const std::filesystem::path& file) { return parse_yaml(read_source(file)); }

}  // namespace netkiln
