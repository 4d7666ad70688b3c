# An optimizer of your own: Lion.
extends: [two_spirals.yaml]
plugins: [two_spirals.cpp, lion.cpp]

optimizer: {type: lion, learning_rate: 0.003}
schedule: cosine
