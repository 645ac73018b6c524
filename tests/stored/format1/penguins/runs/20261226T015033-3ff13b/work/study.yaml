backtest: null
budget: 3.0
clean:
  drop: {}
  drop_duplicates: false
  keep: {}
data:
  date_format: null
  decimal: null
  encoding: null
  header_row: null
  missing: [NA]
  separator: null
  sheet: null
  source: data/penguins.csv
  thousands: null
entity: []
features:
  categorical: []
  exclude: []
  include: null
  lags: {}
  trusted: []
formula: null
gate:
  at_least: {}
  at_most: {}
  promote: null
id: []
language: en
metric: null
models: null
name: penguins
positive: null
refit: true
resample: null
schedule: null
score: null
seed: 0
slices: [sex]
split:
  by: random
  column: []
  sizes: {test: 0.2, train: 0.7, validation: 0.1}
  test_from: null
  validation_from: null
target: species
target_transform: null
task: null
threshold: null
weight: null
