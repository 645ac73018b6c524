# Which customers will buy again within 90 days?
#
# Data: SIMULATED purchases of 1,000 customers over three years. The scores describe no real shop.
entity: customer
events:
  purchases: {source: data/simulated_purchases.csv, time: date}
snapshots: {every: month}
target: buys_again
outcome: {any: purchases, within: 90 days}
ranking: {top: 0.1}
models: [logistic]  # leave this out, and Lacre finds the model too
score: {output: ranked.csv}
