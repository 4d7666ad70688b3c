#include "loader/workshop.hpp"

namespace netkiln::test {

TEST_CASE("a plugin is compiled once, and again after an edit to anything that it includes") {
  const Workshop folder;
  folder.write_counting_compiler();
  folder.write("a $b #c/outside.hpp", "#define SUMMARY \"first words\"\n");
  folder.must(R"(sed -i 's/"x + amount x^2."/SUMMARY/; 1i #include <outside.hpp>' bend.cpp)");
  const std::string describe =
      "CXX=./cxx CPATH=\"$PWD\"'/a $b #c' netkiln describe bend --plugin bend.cpp";

  // Four at once share one build.
  folder.must("for n in 1 2 3 4; do " + describe + " >out$n & done; wait");
  for (const char* name : {"out1", "out2", "out3", "out4"}) {
    CHECK_THAT(folder.read(name), has_text("first words"));
  }
  folder.must("touch bend.cpp bend.hpp && " + describe);
  CHECK(folder.compiler_calls() == 1);

  CHECK_THAT(folder.must("sed -i s/0.5F/0.75F/ bend.hpp && " + describe).out, has_text("0.75"));
  CHECK_THAT(folder.must("sed -i s/bends/curves/ bend.cpp && " + describe).out, has_text("curves"));
  folder.write("a $b #c/outside.hpp", "#define SUMMARY \"other words\"\n");
  CHECK_THAT(folder.must(describe).out, has_text("other words"));
  CHECK(folder.compiler_calls() == 4);
}

TEST_CASE("without a compiler the cached build is taken, unless what it was made of has changed") {
  const Workshop folder;
  folder.write("include/outside.hpp", "#define SUMMARY \"first words\"\n");
  folder.must(R"(sed -i 's/"x + amount x^2."/SUMMARY/; 1i #include <outside.hpp>' bend.cpp)");
  const std::string describe =
      " CPATH=$PWD/include " + program().string() + " describe bend --plugin bend.cpp";
  folder.must("CXX=" + describe);
  const std::string without = "CXX= PATH=/nowhere" + describe;
  CHECK_THAT(folder.must(without).out, has_text("first words"));
  CHECK_THAT(folder.must("mv include elsewhere && " + without).out, has_text("first words"));

  CHECK_THAT(folder.refusal("CXX='c++ -DOTHER' PATH=/nowhere" + describe), has_text("no C++"));
  folder.write("include/outside.hpp", "#define SUMMARY \"some other words\"\n");
  CHECK_THAT(folder.refusal(without), has_text("no C++"));
  CHECK_THAT(folder.refusal("rm -r include && echo >>bend.cpp && " + without), has_text("no C++"));
}

TEST_CASE("a cached library that was damaged is built again") {
  const Workshop folder;
  folder.must("netkiln check e.yaml");
  folder.must(R"(for cached in "$XDG_CACHE_HOME"/netkiln/plugins/*/source/bend.cpp; do
                   : >"${cached%/source/*}/plugin.so"; done)");
  CHECK_THAT(folder.must("netkiln check e.yaml").err, has_text("compiling bend.cpp"));
  folder.must(R"(for cached in "$XDG_CACHE_HOME"/netkiln/plugins/*/plugin.so; do
                   touch -r "$cached" time
                   dd if=/dev/zero of="$cached" bs=4096 seek=1 count=1 conv=notrunc
                   touch -r time "$cached"; done)");
  CHECK_THAT(folder.must("netkiln check e.yaml").err, has_text("compiling bend.cpp"));
}

TEST_CASE("a plugin's options are checked and listed like a built-in's") {
  const Workshop folder;
  CHECK_THAT(folder.refusal("netkiln check e.yaml model.layers.tried.amont=1"),
             has_text("did you mean 'amount'"));
  CHECK_THAT(folder.refusal("netkiln check e.yaml model.layers.tried.amount=0"),
             has_text("amount"));
  CHECK_THAT(folder.must("netkiln list layer --plugin bend.cpp").out, has_text("bend"));
  CHECK_THAT(folder.must("netkiln schema --plugin bend.cpp").out, has_text("How much it bends."));
}

}  // namespace netkiln::test
