#include "loader/workshop.hpp"

namespace netkiln::test {

TEST_CASE("a run keeps its plugin and its headers, so it outlives the originals") {
  const Workshop folder;
  folder.must("netkiln run e.yaml --out run");
  const std::string predict = "netkiln predict moved --feed input=0.5";
  const std::string before = folder.must("mv run moved && " + predict).out;
  CHECK(folder.must("sed -i s/0.5F/0.9F/ bend.hpp && echo '#error' >bend.cpp && " + predict).out ==
        before);
  folder.must("rm bend.cpp bend.hpp && netkiln evaluate moved");
  CHECK_THAT(folder.must("netkiln reproduce moved --out again").out, has_text("identical"));
}

TEST_CASE("someone else's run reaches no compiler until it is trusted") {
  const Workshop folder;
  folder.write_counting_compiler();
  folder.must("netkiln run e.yaml --out made && netkiln pack made --out run.tar.gz");
  folder.must("mv made run && mkdir unpacked && tar xf run.tar.gz -C unpacked");
  folder.must("ln -s run/config.yaml link.yaml && ln -s run/plugins linked");
  folder.write("extended.yaml", "extends: run/config.yaml\n");
  const std::string stranger = "XDG_STATE_HOME=$PWD/state ";

  for (const char* command :
       {"evaluate run", "evaluate run.tar.gz", "predict run --feed input=1", "reproduce run",
        "resume run training.epochs=6", "export run --out m.onnx", "run run/config.yaml",
        "check run/config.yaml", "check extended.yaml", "sweep extended.yaml seed=1,2",
        "check $(find unpacked -name config.yaml)",
        "check e.yaml plugins=$(find linked/ -name '*.cpp')",
        "plugin check $(find run -name '*.cpp')", "list --plugin $(find run -name '*.cpp')"}) {
    CHECK_THAT(folder.refusal(stranger + "CXX=./cxx netkiln " + command),
               has_text("--trust-plugins"));
  }
  for (const char* command : {"verify run", "compare run", "plot run", "report run --out r.html"}) {
    folder.must(stranger + "CXX=./cxx netkiln " + command);
  }
  CHECK(folder.compiler_calls() == 0);

  folder.must(stranger + "netkiln evaluate run --trust-plugins");
  folder.must(stranger + "netkiln evaluate run.tar.gz");
}

TEST_CASE("trust is in the bytes: a changed header, or a file beside the run, is not trusted") {
  const Workshop folder;
  folder.must("netkiln run e.yaml --out run && cp -r run other");
  folder.must("echo '// more' >>$(find run -name bend.hpp)");
  CHECK_THAT(folder.refusal("netkiln check run/config.yaml"), has_text("--trust-plugins"));

  folder.write("beside.cpp", "#error the compiler saw it\n");
  folder.write("beside.yaml", "plugins: [beside.cpp]\n");
  for (const char* config : {"plugins: [../beside.cpp]\n", "extends: [../beside.yaml]\n"}) {
    folder.write("other/config.yaml", config);
    CHECK_THAT(folder.refusal("netkiln check other/config.yaml"), has_text("--trust-plugins"));
  }
}

TEST_CASE("your own plugin needs no trust, even with a run's config.yaml") {
  const Workshop folder;
  folder.must("netkiln run e.yaml --out run");
  folder.write("mine.yaml", "extends: run/config.yaml\nplugins: [bend.cpp]\n");
  folder.must("XDG_STATE_HOME=$PWD/a netkiln check mine.yaml");
  folder.must("XDG_STATE_HOME=$PWD/b netkiln check run/config.yaml plugins=bend.cpp");
}

}  // namespace netkiln::test
