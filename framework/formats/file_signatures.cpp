// libmagic knows neither Feather nor pickles, and takes some tables for other formats by the name
// of their first column.

#include <algorithm>
#include <array>
#include <vector>

#include "formats/file_kind.hpp"
#include "formats/spelling.hpp"

namespace netkiln {
namespace {

using namespace std::string_view_literals;

struct Signature {
  FileFormat format;
  /// The file starts with one of these. A '?' is any byte.
  std::vector<std::string_view> starts;
  /// And has this further on.
  std::string_view holds = {};
};

constexpr FileFormat readable_picture(std::string_view name) {
  return {name, FileFormat::Holds::readable_picture,
          "put images in a folder for each class, for the dataset type 'image_folder'"};
}

constexpr FileFormat other_picture(std::string_view name) {
  return {name, FileFormat::Holds::other_picture, "convert it to PNG"};
}

constexpr FileFormat data_format(std::string_view name, std::string_view remedy) {
  return {name, FileFormat::Holds::data, remedy};
}

constexpr auto save_sheet = "save the sheet as CSV"sv;
constexpr auto unpack_file = "unpack it first; of packed files, only gzip is read"sv;
constexpr auto zip_start = "PK\3\4"sv;

/// The first that fits counts.
const std::vector<Signature> binary_signatures{
    {readable_picture("PNG"), {"\x89PNG"}},
    {readable_picture("JPEG"), {"\xFF\xD8\xFF"}},
    {other_picture("camera raw"),
     {"II*\0????CR\2"sv, "????ftypcrx", "FUJIFILMCCD", "IIRO\10", "IIU\0\30"sv}},
    {readable_picture("TIFF"), {"II*\0"sv, "MM\0*"sv, "II+\0\10"sv, "MM\0+\0\10"sv}},
    {readable_picture("BMP"), {"BM?????????????\0\0\0"sv}},
    {readable_picture("WebP"), {"RIFF????WEBP"}},
    {other_picture("GIF"), {"GIF87a", "GIF89a"}},
    {other_picture("AVIF"), {"????ftypavi"}},
    {other_picture("HEIC"), {"????ftyphei", "????ftyphev", "????ftypmif1", "????ftypmsf1"}},
    {other_picture("JPEG 2000"), {"????jP  \r\n", "\xFF\x4F\xFF\x51"}},
    {other_picture("JPEG XL"), {"????JXL \r\n", "\xFF\x0A"}},
    {other_picture("Photoshop"), {"8BPS\0"sv}},
    {other_picture("OpenEXR"), {"v/1\1"}},
    {other_picture("QOI"), {"qoif\0"sv}},
    {other_picture("ICO"), {"\0\0\1\0?\0"sv}},
    {other_picture("NIfTI"), {"\x5C\1\0\0"sv, "\0\0\1\x5C"sv}},
    {data_format("NPY", "use the dataset type 'npy'"), {"\x93NUMPY"}},
    {data_format("Excel (xlsx)", save_sheet), {zip_start}, "xl/"},
    {data_format("OpenDocument (ods)", save_sheet), {zip_start}, "opendocument.spreadsheet"},
    {data_format("PyTorch", "save the tensors with numpy.savez"), {zip_start}, "data.pkl"},
    {data_format("Office (xlsx or docx)", save_sheet), {zip_start}, "[Content_Types].xml"},
    {data_format("zip", unpack_file), {zip_start}},
    {data_format("Excel (xls) or older Office", save_sheet), {"\xD0\xCF\x11\xE0"}},
    {data_format("Parquet", "save it as CSV: pandas.read_parquet(FILE).to_csv(NEW, index=False)"),
     {"PAR1"}},
    {data_format("Feather (Arrow)",
                 "save it as CSV: pandas.read_feather(FILE).to_csv(NEW, index=False)"),
     {"ARROW1\0"sv, "FEA1\0"sv, "\xFF\xFF\xFF\xFF???\0\x10\0\0\0"sv}},
    {data_format("ORC", "save it as CSV: pandas.read_orc(FILE).to_csv(NEW, index=False)"), {"ORC"}},
    {data_format("Avro", "export the table as CSV"), {"Obj\1"}},
    {data_format("MATLAB", "save a table with writetable, or arrays with numpy.savez"),
     {"MATLAB "}},
    {data_format("HDF5", "save a table as CSV, or arrays with numpy.savez"), {"\x89HDF\r\n"}},
    {data_format("NetCDF", "save a table as CSV, or arrays with numpy.savez"),
     {"CDF\1", "CDF\2", "CDF\5"}},
    {data_format("SQLite", "export a table: sqlite3 -header -csv FILE 'select * from TABLE'"),
     {"SQLite format 3\0"sv}},
    {data_format("DuckDB", "export a table as CSV with COPY"), {"????????DUCK?\0"sv}},
    {data_format("Python pickle", "load it in Python, and save it with to_csv or numpy.savez"),
     {"\x80\2", "\x80\3", "\x80\4", "\x80\5"}},
    {data_format("R data", "load it in R, and save it with write.csv"),
     {"RDX2\n", "RDX3\n", "X\n\0\0\0"sv}},
    {data_format("Stata", "save it as CSV: pandas.read_stata(FILE).to_csv(NEW, index=False)"),
     {"<stata_dta>", "q\2\1\0"sv, "r\2\1\0"sv, "s\2\1\0"sv, "q\1\1\0"sv, "r\1\1\0"sv, "s\1\1\0"sv}},
    {data_format("SPSS", "save it as CSV: pandas.read_spss(FILE).to_csv(NEW, index=False)"),
     {"$FL2", "$FL3"}},
    {data_format("SAS", "save it as CSV: pandas.read_sas(FILE).to_csv(NEW, index=False)"),
     {"????????????\xC2\xEA\x81\x60", "HEADER RECORD*******LIB"}},
    {data_format("safetensors", "save the arrays with numpy.savez"), {"????\0\0\0\0{\""sv}},
    {data_format("bzip2", unpack_file), {"BZh?1AY&SY"}},
    {data_format("xz", unpack_file), {"\xFD\x37zXZ"}},
    {data_format("zstd", unpack_file), {"\x28\xB5\x2F\xFD"}},
    {data_format("LZ4", unpack_file), {"\4\x22\x4D\x18"}},
    {data_format("7-Zip", unpack_file), {"7z\xBC\xAF"}},
    {data_format("RAR", unpack_file), {"Rar!\x1A\7"}},
    {data_format("tar", "unpack it first"), {""}, "\0ustar"sv},
    {other_picture("DICOM"), {""}, "DICM\2\0"sv},
    {data_format("MP4 or QuickTime video", "save its frames as images"), {"\0\0\0?ftyp"sv}},
    {data_format("WAV sound", "save the samples with numpy.savez"), {"RIFF????WAVE"}},
};

/// These are matched after any byte-order mark, and without white space.
const std::vector<Signature> text_signatures{
    {data_format("PDF", "get the table as CSV"), {"%PDF-"}},
    {other_picture("SVG"), {"<svg", "<?xml", "<!DOCTYPEsvg"}, "<svg"},
    {other_picture("FITS"), {"SIMPLE=T"}},
    {data_format("HTML", "if a download gave this page, fetch the raw file instead"),
     {"<!DOCTYPEhtml", "<!doctypehtml", "<!DOCTYPEHTML", "<html", "<HTML", "<table"}},
    {data_format("XML", "save it as CSV: pandas.read_xml(FILE).to_csv(NEW, index=False)"),
     {"<?xml"}},
    {data_format("JSON", "read its records as a table, with the dataset type 'csv'"),
     {"{\"", "[{\""},
     "\":"},
    {data_format("JSON", "save it as CSV: pandas.read_json(FILE).to_csv(NEW, index=False)"),
     {"[["},
     "],["},
    {data_format("a Git LFS pointer", "fetch the file itself with 'git lfs pull'"),
     {"versionhttps://git-lfs"}},
};

const FileFormat* first_match(const std::vector<Signature>& signatures, std::string_view bytes) {
  const auto fits = [bytes](std::string_view start) {
    return std::ranges::equal(start, bytes.substr(0, start.size()), [](char wanted, char byte) {
      return wanted == '?' || wanted == byte;
    });
  };
  const auto found = std::ranges::find_if(signatures, [&](const Signature& signature) {
    return std::ranges::any_of(signature.starts, fits) &&
           bytes.find(signature.holds) != std::string::npos;
  });
  return found == signatures.end() ? nullptr : &found->format;
}

/// An NPZ file is a zip file with arrays in it.
bool is_npz(std::string_view start) {
  return start.starts_with(zip_start) && start.substr(0, 512).find(".npy") != std::string::npos;
}

/// "P5", a size and a largest value, on lines of their own. A column may be named P5 too.
bool is_netpbm(std::string_view start) {
  return start.size() > 3 && start[0] == 'P' && start[1] >= '4' && start[1] <= '7' &&
         (start[2] == '\n' || start[2] == ' ');
}

}  // namespace

const FileFormat* format_of(std::string_view start) {
  static constexpr FileFormat npz = data_format("NPZ", "use the dataset type 'npz'");
  static constexpr FileFormat netpbm = other_picture("Netpbm (PGM or PPM)");
  start = start.substr(0, 4096);
  if (is_npz(start)) {
    return &npz;
  }
  // A table may start with the letters of a signature, but it has no control characters.
  if (!is_ascii(start.substr(0, 1)) ||
      std::ranges::any_of(start, [](unsigned char byte) { return byte < '\t'; })) {
    if (const FileFormat* format =
            is_netpbm(start) ? &netpbm : first_match(binary_signatures, start)) {
      return format;
    }
  }
  std::string text(start.substr(start.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::erase_if(text, [](char byte) { return " \t\r\n"sv.find(byte) != std::string::npos; });
  return first_match(text_signatures, text);
}

}  // namespace netkiln
