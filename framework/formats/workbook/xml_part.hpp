#pragma once

#include <exception>
#include <memory>
#include <string_view>

#include "formats/zip_stream.hpp"

struct _xmlTextReader;

namespace netkiln {

/// One XML file within a workbook, read element by element. Names are without their namespaces.
/// Every failure is an InputError.
class XmlPart {
 public:
  /// A part that the workbook lacks has no elements.
  XmlPart(const std::string& workbook, std::string part);
  /// The part that `zip` is at.
  XmlPart(ZipStream& zip, std::string part);

  bool exists() const { return reader_ != nullptr; }
  /// Goes to the next element, or returns false at the end.
  bool next();
  /// The same within the element at this depth, which must be the one that it is in or at.
  bool next_within(int depth);

  std::string_view name() const;
  int depth() const;
  /// Empty if the element has none of this name.
  std::string attribute(std::string_view name) const;
  /// All the text within the element, which is then left behind.
  std::string text();

  InputError damage(const std::string& cause) const;

 private:
  void open();
  bool advance();
  bool closes(int depth) const;

  std::unique_ptr<ZipStream> own_zip_;
  ZipStream& zip_;
  std::string part_;
  Index bytes_ = 0;
  /// What went wrong while libxml2 was on the stack.
  std::exception_ptr failure_;
  std::unique_ptr<_xmlTextReader, void (*)(_xmlTextReader*)> reader_;
};

}  // namespace netkiln
