#include "loader/workshop.hpp"

namespace netkiln::test {

TEST_CASE(
    "every example plugin passes its check, learns, exports, and is the same on any threads") {
  int tried = 0;
  for (const std::filesystem::path& file : visible_files(source_folder() / "plugins/examples")) {
    if (file.extension() != ".cpp") {
      continue;
    }
    const Workshop folder;
    const std::string path = "plugins/examples/" + file.stem().string();
    INFO(path);
    CHECK(folder.must("netkiln examples " + file.stem().string()).out == path + ".yaml\n");
    CHECK_THAT(folder.must("netkiln plugin check " + path + ".cpp").err, !has_text("warning"));
    folder.must("netkiln run " + path + ".yaml --out run");
    const nlohmann::json figures = folder.json("run/run.json")["metrics"]["validation"];
    CHECK(figures.at(figures.contains("accuracy") ? "accuracy" : "copy.r2") > 0.95);
    folder.must("netkiln export run --out model.onnx");

    // Large enough for the engine to share the rows out.
    const std::string wide = "netkiln run " + path +
                             ".yaml training.steps=3 training.batch_size=all dataset.points=4000";
    folder.must(wide + " --threads 1 --out one");
    folder.must(wide + " --threads 3 --out three");
    folder.must("cmp one/model.safetensors three/model.safetensors");
    ++tried;
  }
  CHECK(tried >= 8);
}

TEST_CASE("examples are listed, and copied with what they extend but over nothing") {
  const Workshop folder;
  const std::string list = folder.must("netkiln examples").out;
  CHECK_THAT(list, has_text("fashion_mlp"));
  CHECK_THAT(list, has_text("Squareplus"));

  folder.must("netkiln examples fashion_mlp --out some && netkiln examples quadratic --out some");
  folder.must("netkiln check some/experiments/fashion_mlp.yaml");
  CHECK_FALSE(exists(folder / "some/experiments/fashion_cnn.yaml"));

  folder.write("some/experiments/quadratic.yaml", "edited");
  CHECK_THAT(folder.refusal("netkiln examples --out some"), has_text("quadratic.yaml already"));
  CHECK(folder.read("some/experiments/quadratic.yaml") == "edited");
  CHECK_FALSE(exists(folder / "some/experiments/fashion_cnn.yaml"));

  folder.must("netkiln examples --out all && diff -r all/experiments \"$SOURCE/experiments\"");
  CHECK_THAT(folder.refusal("netkiln examples fashion_mpl"), has_text("'fashion_mlp'"));
}

}  // namespace netkiln::test
