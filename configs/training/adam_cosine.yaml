# A safe start for most models.
optimizer: {type: adam, learning_rate: 0.002}
schedule: cosine
training: {epochs: 15, batch_size: 128}
