#include "formats/workbook/xml_part.hpp"

#include <fmt/format.h>
#include <libxml/xmlreader.h>

#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr Index most_part_bytes = Index{1} << 30;

std::string_view as_text(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

void require_part_size(Index bytes, const std::string& workbook) {
  if (bytes > most_part_bytes) {
    throw file_error(workbook, 0, "a part of this workbook unpacks to more than the limit of 1 GiB",
                     "save the sheet as CSV");
  }
}

}  // namespace

XmlPart::XmlPart(const std::string& workbook, std::string part)
    : own_zip_(std::make_unique<ZipStream>(workbook, workbook)),
      zip_(*own_zip_),
      part_(std::move(part)),
      reader_(nullptr, xmlFreeTextReader) {
  while (const std::optional<std::string> file = zip_.next()) {
    if (folded(*file) == folded(part_)) {
      open();
      return;
    }
  }
}

XmlPart::XmlPart(ZipStream& zip, std::string part)
    : zip_(zip), part_(std::move(part)), reader_(nullptr, xmlFreeTextReader) {
  open();
}

void XmlPart::open() {
  require_part_size(zip_.stated_bytes(), zip_.name());
  const auto read = [](void* context, char* bytes, int count) {
    XmlPart& self = *static_cast<XmlPart*>(context);
    try {
      const Index got = self.zip_.read(bytes, count);
      require_part_size(self.bytes_ += got, self.zip_.name());
      return static_cast<int>(got);
    } catch (...) {
      // As the end of the file, since libxml2 would print a failure.
      self.failure_ = std::current_exception();
      return 0;
    }
  };
  // The first call of libxml2 must be by one thread alone.
  [[maybe_unused]] static const bool is_ready = (xmlInitParser(), true);
  reader_.reset(xmlReaderForIO(read, nullptr, this, nullptr, nullptr,
                               XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING));
  if (reader_ == nullptr) {
    throw damage("it is no XML");
  }
}

InputError XmlPart::damage(const std::string& cause) const {
  return file_error(zip_.name(), 0,
                    fmt::format("the workbook is damaged in {}: {}", in_quotes(part_), cause),
                    "open it in a spreadsheet program, and save it again");
}

bool XmlPart::advance() {
  const int status = exists() ? xmlTextReaderRead(reader_.get()) : 0;
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  if (status < 0) {
    throw damage("its XML is malformed");
  }
  // No workbook has one, and its entities could make a small file huge.
  if (status > 0 && xmlTextReaderNodeType(reader_.get()) == XML_READER_TYPE_DOCUMENT_TYPE) {
    throw damage("it declares a document type");
  }
  return status > 0;
}

bool XmlPart::closes(int depth) const {
  return this->depth() == depth &&
         (xmlTextReaderNodeType(reader_.get()) == XML_READER_TYPE_END_ELEMENT ||
          xmlTextReaderIsEmptyElement(reader_.get()) == 1);
}

bool XmlPart::next() { return exists() && next_within(-1); }

bool XmlPart::next_within(int depth) {
  while (!closes(depth) && advance()) {
    if (xmlTextReaderNodeType(reader_.get()) == XML_READER_TYPE_ELEMENT) {
      return true;
    }
  }
  return false;
}

std::string_view XmlPart::name() const {
  return as_text(xmlTextReaderConstLocalName(reader_.get()));
}

int XmlPart::depth() const { return xmlTextReaderDepth(reader_.get()); }

std::string XmlPart::attribute(std::string_view name) const {
  for (const xmlAttr* each = xmlTextReaderCurrentNode(reader_.get())->properties; each != nullptr;
       each = each->next) {
    if (as_text(each->name) == name && each->children != nullptr) {
      return std::string(as_text(each->children->content));
    }
  }
  return {};
}

std::string XmlPart::text() {
  std::string text;
  for (const int own = depth(); !closes(own) && advance();) {
    if (xmlTextReaderNodeType(reader_.get()) != XML_READER_TYPE_COMMENT) {
      text += as_text(xmlTextReaderConstValue(reader_.get()));
    }
  }
  return text;
}

}  // namespace netkiln
