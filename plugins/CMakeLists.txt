# Every built-in component, one line each.
set(builtins
    datasets/mnist
    datasets/fashion_mnist
    datasets/polynomial
    datasets/inline
    datasets/csv
    datasets/npz
    datasets/npy
    datasets/idx
    datasets/image_folder
    datasets/pairs
    datasets/text
    datasets/text_folder
    datasets/fasttext
    datasets/conll
    datasets/seq2seq
    datasets/series
    datasets/ts
    initializers/fan_in_uniform
    layers/dense
    layers/block
    layers/formula
    layers/relu
    layers/leaky_relu
    layers/sigmoid
    layers/tanh
    layers/elu
    layers/gelu
    layers/silu
    layers/softplus
    layers/softmax
    layers/flatten
    layers/reshape
    layers/add
    layers/multiply
    layers/concat
    loggers/csv
    loggers/tensorboard
    layers/conv2d
    layers/conv_transpose2d
    layers/upsample2d
    layers/max_pool2d
    layers/avg_pool2d
    layers/global_avg_pool2d
    layers/dropout
    layers/layer_norm
    layers/batch_norm
    layers/group_norm
    layers/remove_level
    layers/restore_level
    layers/linear
    layers/embedding
    layers/position_embedding
    layers/token_bag
    layers/lstm
    layers/gru
    layers/attention
    layers/conv1d
    layers/max_pool1d
    layers/avg_pool1d
    layers/global_avg_pool1d
    layers/global_max_pool1d
    layers/transpose
    layers/rms_norm
    layers/number_embedding
    layers/ensemble
    layers/member_linear
    initializers/constant
    initializers/kaiming_normal
    initializers/kaiming_uniform
    initializers/normal
    initializers/truncated_normal
    initializers/uniform
    initializers/xavier_normal
    initializers/xavier_uniform
    losses/formula
    losses/hinge
    losses/huber
    losses/mae
    losses/mse
    losses/perceptron
    losses/sigmoid_cross_entropy
    losses/softmax_cross_entropy
    metrics/accuracy
    metrics/auc
    metrics/average_precision
    metrics/brier
    metrics/entity_f1
    metrics/exact_match
    metrics/f1
    metrics/mae
    metrics/perplexity
    metrics/precision
    metrics/r2
    metrics/recall
    metrics/rmse
    metrics/top_k_accuracy
    optimizers/adagrad
    optimizers/adam
    optimizers/adamw
    optimizers/muon
    optimizers/rmsprop
    optimizers/sgd
    schedules/constant
    schedules/cosine
    schedules/exponential
    schedules/one_cycle
    schedules/plateau
    schedules/step
    schedules/warmup_stable_decay
    transforms/color_jitter
    tokenizers/bpe
    tokenizers/characters
    tokenizers/ngrams
    tokenizers/pretrained
    tokenizers/words
    transforms/gaussian_noise
    transforms/rand_augment
    transforms/random_crop
    transforms/random_erase
    transforms/random_flip
    transforms/random_resized_crop
    transforms/random_rotation
)

set(declarations "")
set(calls "")
foreach(builtin IN LISTS builtins)
  string(REPLACE "/" "_" id ${builtin})
  string(APPEND declarations "NETKILN_BUILTIN(${id}, registry);\n")
  string(APPEND calls "  netkiln_add_${id}(registry);\n")
endforeach()
configure_file(builtins.cpp.in builtins.cpp @ONLY)

list(TRANSFORM builtins APPEND .cpp)
netkiln_objects(plugins ${builtins} ${CMAKE_CURRENT_BINARY_DIR}/builtins.cpp)
target_link_libraries(netkiln_plugins PRIVATE protobuf::libprotobuf Boost::headers)
