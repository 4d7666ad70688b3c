#include <condition_variable>
#include <cstring>
#include <deque>
#include <future>
#include <map>
#include <mutex>

#include "distributed/team_stepper.hpp"
#include "engine/shard_tree.hpp"
#include "random_graph.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"
#include "support/trained.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// Stands in for the network between a team's processes, which are threads here.
struct PostOffice {
  std::mutex mutex;
  std::condition_variable arrived;
  /// By sender and receiver.
  std::map<std::pair<int, int>, std::deque<std::vector<std::byte>>> boxes;
};

class PostLink : public Link {
 public:
  PostLink(PostOffice& office, int rank) : office_(office), rank_(rank) {}

  void exchange(std::span<const Message> sent, std::span<const Message> received) override {
    std::unique_lock lock(office_.mutex);
    for (const auto& [peer, bytes] : sent) {
      office_.boxes[{rank_, peer}].emplace_back(bytes.begin(), bytes.end());
    }
    office_.arrived.notify_all();
    for (const Message& message : received) {
      auto& box = office_.boxes[{message.peer, rank_}];
      if (!office_.arrived.wait_for(lock, std::chrono::seconds(60), [&] { return !box.empty(); }) ||
          box.front().size() != message.bytes.size()) {
        throw std::runtime_error("the processes list different transfers");
      }
      std::ranges::copy(box.front(), message.bytes.begin());
      box.pop_front();
    }
  }

 private:
  PostOffice& office_;
  int rank_;
};

/// Every logged figure, the weights and the optimizer's state.
std::vector<double> outcome_of(Training& training) {
  std::vector<double> outcome;
  for (const Record& record : train_fully(training)) {
    for (const auto& value : record.values) {
      outcome.push_back(value.second);
    }
  }
  for (const NamedTensor& tensor : training.tensors()) {
    outcome.insert(outcome.end(), tensor.values.begin(), tensor.values.end());
  }
  return outcome;
}

std::vector<double> outcome_on(int processes, const Experiment& experiment,
                               const PreparedData& data) {
  PostOffice office;
  std::deque<Team> teams;
  std::deque<Setup> setups;
  for (int rank = 0; rank < processes; ++rank) {
    teams.emplace_back(rank, processes, std::make_unique<PostLink>(office, rank));
    setups.push_back(set_up(experiment, data));
  }
  std::vector<std::future<void>> followers;
  for (int rank = 1; rank < processes; ++rank) {
    followers.push_back(std::async(std::launch::async, [&, rank] {
      TeamStepper stepper(setups[rank], teams[rank]);
      for (Order order; (order = await_order(teams[rank])).kind != Order::Kind::end;) {
        stepper.obey(order);
      }
    }));
  }
  Training training(setups[0], processes > 1 ? std::make_unique<TeamStepper>(setups[0], teams[0])
                                             : std::make_unique<Stepper>(setups[0]));
  std::vector<double> outcome = outcome_of(training);
  together(teams[0], {Order::Kind::end}, [] {});
  std::ranges::for_each(followers, &std::future<void>::get);
  return outcome;
}

}  // namespace

TEST_CASE("a random graph trains to the same bits on any number of processes") {
  const Index seed = GENERATE(range(100, 116));
  const RandomGraph graph = random_graph(seed, false);
  INFO("seed " << seed << ", input " << graph.input.text() << '\n' << graph.model);
  // The second batch of an epoch is short, and leaves some processes without rows.
  const Experiment experiment = experiment_of(graph.model + R"(
optimizer: adamw
schedule: cosine
logging: {every: 1 step, layers: true}
training:
  epochs: 2
  batch_size: 48
  early_stopping: {patience: 5}
  augment: [gaussian_noise])" + (seed % 2 == 0 ? "\n  clip_norm: 0.5" : "") +
                                              (seed % 4 < 2 ? "\n  average_weights: 2" : ""));
  const PreparedData data = graph.data(seed % 3 == 0 ? 50 : 70, 20);
  use_threads(1);
  const std::vector<double> alone = outcome_on(1, experiment, data);
  for (const int processes : {2, 3, 5}) {
    INFO(processes << " processes");
    const std::vector<double> shared = outcome_on(processes, experiment, data);
    REQUIRE(shared.size() == alone.size());
    CHECK(std::memcmp(shared.data(), alone.data(), alone.size() * sizeof(double)) == 0);
  }
  use_threads(available_threads());
}

TEST_CASE("micro-batches, recomputing and a chunked head have the same bits on any processes") {
  // The second model's updates come in several stages, and its convolutions are sliced.
  const auto [layers, input, classes] = GENERATE(table<std::string, Shape, Index>(
      {{"{type: dense, units: 300}, dropout, {type: dense, units: 8}", {250}, 8200},
       {"{type: block, repeat: 10, residual: true, layers: [{type: conv2d, filters: 144, kernel: "
        "3, "
        "padding: same}, batch_norm, relu]}, {type: conv2d, filters: 160, kernel: 3, padding: "
        "same}, "
        "global_avg_pool2d",
        {4, 4, 144},
        3}}));
  const Experiment experiment =
      experiment_of("model: {layers: [" + layers + R"(, {type: dense, units: auto}]}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: adamw
training: {epochs: 1, batch_size: 48, micro_batch: 20})");
  const PreparedData data = noise_data(input, classes, 70, 20);
  use_threads(1);
  const std::vector<double> alone = outcome_on(1, experiment, data);
  CHECK((outcome_on(3, experiment, data) == alone));
  use_threads(3);
  CHECK((outcome_on(1, experiment, data) == alone));
  use_threads(available_threads());
}

TEST_CASE("each process's subtotals add up to the bits of one process's sum") {
  std::vector<float> values(Partition::most_shards);
  Random(0, "shards").fill_normal(0, values);
  for (int shards = 1; shards <= Partition::most_shards; ++shards) {
    float alone = 0;
    add_shards(
        shards, [&](int shard) { return &values[shard]; }, std::span(&alone, 1));
    for (const int processes : {2, 3, 7, 16}) {
      const ShardOwners owners{shards, processes};
      std::vector<float> sent(shards, NAN);
      for_each_subtree(shards, owners, [&](int first, int count) {
        add_shards(
            count, [&](int shard) { return &values[first + shard]; }, std::span(&sent[first], 1));
      });
      float together = 0;
      add_shards(
          shards, [&](int shard) { return &sent[shard]; }, std::span(&together, 1), &owners);
      REQUIRE(together == alone);
    }
  }
}
