# A loss of your own: focal loss.
extends: [two_spirals.yaml]
plugins: [two_spirals.cpp, focal_loss.cpp]

loss: {type: focal, gamma: 2}
