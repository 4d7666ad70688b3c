#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct CsvDataset : Dataset, TableOptions {
  Path path;
  Path test_path;
  Index max_categories = Data().max_categories;
  Index bins = Data().bins;
  bool calendar = true;

  static void describe(Spec<CsvDataset>& spec) {
    using Self = CsvDataset;
    spec.summary(
        "A text table or JSON records, gzipped or not, or an Excel workbook. Give a column by "
        "name, "
        "by number from 1, or as last.");
    spec.option("path", &Self::path, "The table.").required();
    spec.option("test_path", &Self::test_path, "A test set with the same columns.");
    spec.option("target", &Self::target,
                "The columns to predict. Several are numbers, unless each has its head.");
    spec.option("features", &Self::features,
                "The columns to learn from. By default all the others.");
    spec.option("ignore", &Self::ignore, "Columns to leave out.");
    spec.option("categorical", &Self::categorical, "Columns that are categories even if numeric.");
    spec.option("numeric", &Self::numeric,
                "Columns that are quantities even if they look like codes, as 007 does.");
    spec.option("id", &Self::id, "A column that names rows. Equal ids stay in one split.");
    spec.option("weight", &Self::weight,
                "A column of numbers that says how much each row counts in the loss.");
    spec.option("embed", &Self::embed,
                "Columns of ids or of many categories. Each is an input of its name, for an "
                "`embedding`.");
    spec.option("text", &Self::text, "Columns of free text. Each is an input of its name.");
    describe_tokens(spec,
                    "The most tokens of such a text that count: by default 256, or a "
                    "pretrained model's length.");
    spec.option("images", &Self::images,
                "Columns that name image files. Each is an input of its name, scaled to 0..1.");
    spec.option("image_folder", &Self::image_folder,
                "Where those names start from. By default the table's folder, or one in it.");
    describe_pictures(spec);
    describe_spelling(spec);
    spec.option("labels", &Self::labels,
                "Other spellings of labels, each with the label it means.");
    spec.option("max_categories", &Self::max_categories,
                "How many of a column's most common texts get an input each.")
        .at_least(1)
        .at_most(100'000);
    spec.option("bins", &Self::bins,
                "Gives each number this many more inputs, one for each quantile bin.")
        .at_least(0)
        .at_most(256);
    spec.option("calendar", &Self::calendar,
                "A date gives its hour, weekday and season beside its trend.");
  }

  void validate() const override { validate_pictures(); }

  Claim claims(const FileStart& file) const override {
    return file.is_folder ? Claim::no : Claim::maybe;
  }

  RawData open(const DataRequest& request) const override {
    RawData data = read_tables(path.text, test_path.text, *this, request);
    data.max_categories = max_categories;
    data.bins = bins;
    data.calendar = calendar;
    return data;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_csv, registry) { registry.add<netkiln::CsvDataset>("csv"); }
