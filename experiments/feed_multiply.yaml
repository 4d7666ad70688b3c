# A graph with no data and no training:
#   netkiln predict experiments/feed_multiply.yaml --feed input_1=7 input_2=10
model:
  inputs: {input_1: [1], input_2: [1]}
  layers:
    - {type: multiply, name: mul_out, inputs: [input_1, input_2]}
