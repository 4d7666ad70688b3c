# Forecasts four days of a transformer station's hourly loads, as the papers on it do.
# docs/series.md says where to get them. The loss is their MSE, in standardized units.
dataset:
  type: series
  path: ../data/ETTh1.csv
  time: date
  target: [HUFL, HULL, MUFL, MULL, LUFL, LULL, OT]
  window: 336
  horizon: 96
  rows: 14400
split: {validation: 2880, test: 2880}

model:
  layers:
    - remove_level
    # The columns share one linear map from their past to their future.
    - transpose
    - {type: linear, units: 96}
    - {type: transpose, name: steps}
    - {type: restore_level, inputs: [steps, input]}

loss: mse
metrics: [rmse, mae]
optimizer: {type: adam, learning_rate: 0.001}
schedule: cosine
training: {epochs: 10, batch_size: 64, early_stopping: {}}
