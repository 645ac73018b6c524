data: {source: data/penguins.csv, missing: NA}
target: species
slices: [sex]
budget: 3
